"""Removing sources, and purging what is kept of them."""
