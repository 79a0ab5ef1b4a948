"""Reading a stored page, and checking the reading against the last good record."""
