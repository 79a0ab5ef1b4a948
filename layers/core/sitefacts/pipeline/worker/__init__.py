"""One attempt at one source: retrieve, read, check, store. Replay and preview take the same steps."""
