"""Manifests: the lists of sources that people keep, in the formats that they keep them in."""
