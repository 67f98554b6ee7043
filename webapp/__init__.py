"""This package has the site, its JSON API, and the command line."""
