"""Learns the weights that the product extractor ships with."""
