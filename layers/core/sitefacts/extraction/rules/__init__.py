"""Fields that a selector, a path or their own name points at."""
