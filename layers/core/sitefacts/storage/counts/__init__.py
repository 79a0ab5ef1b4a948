"""Exact counts of a dataset's sources by standing and host, kept without reading the sources."""
