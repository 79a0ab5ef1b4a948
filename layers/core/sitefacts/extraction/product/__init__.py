"""The main product of a page, read with no rules."""
