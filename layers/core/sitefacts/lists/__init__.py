"""One page or file to many items: category pages, feeds and price lists. Nothing here fetches."""
