"""Whether a version that has just been found is a new release, or an old one found late."""

from mavenscan.times import DAY

# A release can show up days after its date: it waited in a staging repository, a cache served an
# old page, or the server prints its local time.
DATE_TOLERANCE = 3 * DAY


def is_news(published_at: int | None, absent_at: int | None, *, if_undated: bool = True) -> bool:
    """Whether a version was published after we had looked for it.

    `absent_at` is a time at which we looked and the version was not there. It is None if we had
    never looked, as in a first scan, and then nothing is news. For a version without a date, the
    caller's other evidence decides, which it gives as `if_undated`.
    """
    if absent_at is None:
        return False
    return if_undated if published_at is None else published_at >= absent_at - DATE_TOLERANCE
