"""Importing turns the files of folders, archives and uploads into a collection's pictures."""
