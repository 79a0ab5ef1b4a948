"""JSON and XML feeds, as rows of named cells."""
