"""The fields of a schema: their types, their names, and reading a typed value from words."""
