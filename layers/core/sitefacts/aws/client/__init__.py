"""A deployed stack, as a command on another machine uses it."""
