"""A page in; a record, its evidence and a verdict out. Nothing here makes a request."""
