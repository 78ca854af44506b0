"""How long a fetched POM or version list, or the lack of one, is believed."""

from mavenscan.times import DAY, HOUR

# Maven also reads a version list again once a day.
VERSION_LIST = DAY
# Each new crawl or command asks for a snapshot again. This is for a crawl that keeps running.
SNAPSHOT = HOUR
FIRST_ABSENCE = DAY
LONGEST_ABSENCE = 64 * DAY


def absence_lifetime(previous: float) -> float:
    """A release's POM that is absent is asked for again after a day, then two, then four."""
    return min(max(2 * previous, FIRST_ABSENCE), LONGEST_ABSENCE)


def has_expired(fetched_at: float, expires_at: float | None, now: float) -> bool:
    if expires_at is None:
        return False
    # A time far ahead was written before the clock was set back.
    return now >= expires_at or fetched_at > now + DAY
