"""Checking, repairing, backing up and restoring an installation."""
