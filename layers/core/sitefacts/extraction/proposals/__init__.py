"""Checks on the values that a model or a provider proposes."""
