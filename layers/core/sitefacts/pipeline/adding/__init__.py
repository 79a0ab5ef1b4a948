"""Works out what an address or a file is, and the cheapest way to cover it."""
