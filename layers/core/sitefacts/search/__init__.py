"""Chunks, embeddings, the index and citations."""
