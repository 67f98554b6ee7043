"""The overview shows what a collection holds: its themes, its map, and its odd pictures."""
