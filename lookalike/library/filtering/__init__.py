"""This package filters, counts and pages through pictures, by an inverted index in SQL."""
