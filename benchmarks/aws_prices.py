"""List prices in USD, in us-east-1, with no free tier."""

from collections import Counter

from sitefacts.domain.clock import HOUR

MONTH = 730 * HOUR
_GB = 2**30

PRICES = {
    "write units": 0.625e-6,
    "read units": 0.125e-6,
    "S3 writes": 5e-6,  # and listings
    "S3 reads": 0.4e-6,
    "SQS requests": 0.4e-6,
    "SQS polls": 0.4e-6,
    "events": 1e-6,
    "secret reads": 5e-6,
    "invocations": 0.2e-6,
    "GB-seconds": 13.3334e-6,  # on arm64
    "log bytes": 0.5 / _GB,
    "metric hours": 0.30 * HOUR / MONTH,
    # For a month.
    "table bytes": 0.25 / _GB,
    "backup bytes": 0.20 / _GB,
    "S3 bytes": 0.023 / _GB,
    "alarms": 0.10,
    "secrets": 0.40,
    "dashboards": 3.00,
}


def in_dollars(billed: Counter) -> Counter:
    return Counter({name: PRICES[name] * amount for name, amount in billed.items()})


def storage(stack) -> Counter:
    """What a simulated stack holds. Point-in-time recovery is billed by the table's size."""
    table = stack.table.items.stored.total()
    return Counter({"table bytes": table, "backup bytes": table, "S3 bytes": stack.s3.stored.total()})


def listing(amounts: Counter, divisor: float = 1, places: int = 2) -> str:
    """The largest first, without those that would show as nothing."""
    shown = [(name, round(amount / divisor, places)) for name, amount in amounts.most_common()]
    return ", ".join(f"{name} {amount:,.{places}f}" for name, amount in shown if amount) or "none"
