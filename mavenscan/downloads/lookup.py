"""Makes a failed item of each named component or version that a lookup does not find."""

from collections.abc import AsyncIterator

from mavenscan.items import Binary
from mavenscan.maven.pattern import Pattern
from mavenscan.visiting import lookup


class Lookup(lookup.Lookup):
    async def failures(self, patterns: tuple[Pattern, ...]) -> AsyncIterator[Binary]:
        async for each in self.unknown(patterns):
            name = (each.component.group_id, each.component.artifact_id, each.version)
            yield Binary(self._run.repository.url, *name, cause=each.cause)
