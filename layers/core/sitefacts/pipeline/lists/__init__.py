"""One reading of a list, once its pages are fetched: weighing them, and making its items follow them."""
