"""Import jobs: starting one, scanning its source, and ingesting the files."""
