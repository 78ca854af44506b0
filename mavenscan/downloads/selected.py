"""The versions that a run is about: the selection, within `path`."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace

from mavenscan.crawl.run import Run
from mavenscan.downloads.parcel import Parcel
from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import Coordinates, depth
from mavenscan.maven.pattern import Pattern
from mavenscan.maven.target import Target
from mavenscan.store.database import Transaction
from mavenscan.store.queries.selection import (
    SelectedComponent,
    Selection,
    select,
    settle,
    unmatched,
)

# Components in one read. No transaction stays open while files download.
_BATCH = 50


class Selected:
    def __init__(self, run: Run) -> None:
        self._run = run
        target = run.arguments.target
        selection = Selection.parse(run.arguments.options, run.repository)
        if not (selection.patterns or target.path or selection.sample):
            raise BadInput(
                "Say what to download: -a select=GROUP:ARTIFACT[:VERSION], where * is any text. "
                "select_file, path and sample will do too."
            )
        if selection.patterns and target.path and selection.sample:
            raise BadInput("A sample is drawn from `select` or from `path`, not from both.")
        # What the user named, unlike the patterns that stand for a directory.
        self.named = selection.patterns or (_patterns(target) if target.is_component else ())
        self._selection = replace(selection, patterns=self.named or _patterns(target))

    async def settle(self) -> None:
        """Fix which components are meant. In a thread, since a large catalog takes seconds."""
        self._selection = await asyncio.to_thread(self._settle)

    async def parcels(self) -> AsyncIterator[Parcel]:
        ids = self._selection.component_ids or ()
        for start in range(0, len(ids), _BATCH):
            batch = replace(self._selection, component_ids=ids[start : start + _BATCH])
            for component in await self._run.read(_load, batch):
                # Passing over what was delivered before awaits nothing else.
                await asyncio.sleep(0)
                self._run.check()
                if component.path.startswith(self._run.scope.path):
                    for version in component.versions:
                        yield Parcel(component, version)

    async def matches_no_component(self) -> bool:
        """Unlike options that leave no version, this is a mistake."""
        patterns = self._selection.patterns
        return 0 < len(patterns) == len(await self._run.read(unmatched, self._selection))

    def _settle(self) -> Selection:
        with self._run.database.read() as tx:
            return settle(tx, self._selection)


def _load(tx: Transaction, selection: Selection) -> list[SelectedComponent]:
    return list(select(tx, selection))


def _patterns(target: Target) -> tuple[Pattern, ...]:
    """A directory can be a group and a component at once."""
    patterns = []
    if depth(target.path) >= 2:
        named = Coordinates.at(target.path)
        patterns.append(Pattern(named.group_id, named.artifact_id))
    if target.path and not target.is_component:
        patterns.append(Pattern(target.path[:-1].replace("/", ".")))
    return tuple(patterns)
