"""These modules walk the owner's folders, and tell an absent drive from deleted files."""
