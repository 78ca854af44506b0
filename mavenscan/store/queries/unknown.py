"""The former name of `suggestions`."""

from mavenscan.store.queries.suggestions import UnknownComponent, without_group
from mavenscan.store.queries.suggestions import unknown_component as unknown

__all__ = ["UnknownComponent", "unknown", "without_group"]
