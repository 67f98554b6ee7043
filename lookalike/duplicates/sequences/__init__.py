"""These modules compare two videos or two documents from their files, a stretch at a time."""
