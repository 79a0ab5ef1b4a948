"""Deleting what has had its time and that nothing kept refers to."""
