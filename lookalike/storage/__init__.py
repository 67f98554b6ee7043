"""Storage holds the database, its locks and migrations, the stored files and the feature cache."""
