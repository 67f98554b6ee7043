"""Handing over writes pictures, with their facts, into one HTML file that opens anywhere."""
