"""This package defines the JSON that the API and the commands answer with."""
