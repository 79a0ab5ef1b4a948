"""A web page, parsed once: its text, what it hides, its structured data and its links."""
