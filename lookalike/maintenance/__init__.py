"""This package checks, repairs, tidies, backs up and restores an installation."""
