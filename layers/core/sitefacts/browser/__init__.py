"""Rendering a page in Chromium, inside the address guard."""
