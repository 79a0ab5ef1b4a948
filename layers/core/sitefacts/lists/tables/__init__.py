"""Rows of named cells: finding them in files, and the one mapping from cells to fields."""
