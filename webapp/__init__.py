"""The site, its JSON API, and the command line."""
