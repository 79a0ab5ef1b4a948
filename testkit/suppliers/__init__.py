"""Seven suppliers on loopback, each built as sites of its kind are, and each able to say what it shows."""
