"""Times as users type them."""

from datetime import UTC, datetime

from sitefacts.domain.errors import BadInput

_LAST_SECOND = datetime(
    9999, 12, 31, 23, 59, 59, tzinfo=UTC
).timestamp()  # a later float rounds to year 10000


def read_time(moment: str | datetime, alternative: str = "") -> float:
    """ISO 8601. A time with no offset is in UTC, and a date alone is its first moment."""
    try:
        time = moment if isinstance(moment, datetime) else datetime.fromisoformat(moment.strip().upper())
        seconds = (time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
        return min(seconds, _LAST_SECOND)
    except (ValueError, OverflowError) as error:
        raise BadInput(
            f"{moment!r} is not a time. Write one like 2027-01-31 or 2027-01-31T09:30:00Z"
            + (f", or {alternative}." if alternative else ".")
        ) from error
