"""Numbers, money, dates and words, as pages and files write them."""
