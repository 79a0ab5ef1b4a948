"""Web pages that list many things: categories, variants, and lists of a schema of one's own."""
