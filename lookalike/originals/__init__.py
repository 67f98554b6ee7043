"""Finding originals answers, for many files at once, which picture each came from."""
