"""Words for people that every part of the product shares."""


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """Such as "1 page" or "2,000 pages"."""
    return f"{count:,} {noun if count == 1 else plural or f'{noun}s'}"
