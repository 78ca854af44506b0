"""What to make of a component or a directory that was there, and now shows nothing."""

from mavenscan.times import DAY

# Repositories rarely delete a component. This many at once are more likely an outage, such as an
# unmounted volume, or a block that answers 404.
MASS_DELETION = 10
# In a small repository, this many are enough if they are more than half of it.
_MASS_DELETION_IF_MOST = 3


def is_mass_deletion(disappeared: int, components: int) -> bool:
    """Whether so many of a repository's components are gone that an operator has to confirm it."""
    is_most = disappeared >= _MASS_DELETION_IF_MOST and 2 * disappeared > components
    return is_most or disappeared >= MASS_DELETION


def look_again_at(disappeared_at: int, now: int) -> int:
    """When to see whether it is back: after a day, and then after waits that double."""
    return now + max(DAY, now - disappeared_at)
