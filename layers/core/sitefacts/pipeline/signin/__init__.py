"""Signing in to a site, and taking from it only what a signed-in visitor is shown."""
