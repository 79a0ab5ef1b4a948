"""Checking a store against itself, mending it, and copying it."""
