"""This package finds copies and similar shots, groups them, and keeps the owner's decisions."""
