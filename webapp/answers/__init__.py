"""The JSON that the API and the commands answer with."""
