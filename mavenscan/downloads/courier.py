"""Delivers one version: its POM, then the files that the POM and the user name."""

import json
import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace

from mavenscan.crawl.run import Run
from mavenscan.downloads.destination import Destination
from mavenscan.downloads.download import Download, Downloader, NotPublished
from mavenscan.downloads.memory import DeltaFetch
from mavenscan.downloads.options import Kind
from mavenscan.downloads.parcel import POM, Parcel, besides_pom
from mavenscan.downloads.tally import Tally, describe
from mavenscan.fetch.faults import PageFailed
from mavenscan.items import Binary, Status
from mavenscan.maven.files import Pom
from mavenscan.maven.listing import is_name
from mavenscan.store.catalog import downloads
from mavenscan.store.database import Transaction

logger = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Courier:
    run: Run
    downloader: Downloader
    destination: Destination
    memory: DeltaFetch
    emit: Callable[[Binary], Awaitable[None]]
    classifiers: tuple[Kind, ...]
    tally: Tally

    async def deliver(self, parcel: Parcel) -> None:
        try:
            self.destination.place_of(parcel.path(POM))
            if not is_name(parcel.version.version):
                raise PageFailed("its version is no plain name")
            if parcel.is_snapshot:
                directory = f"{parcel.component.path}{parcel.version.version}/"
                parcel = replace(parcel, builds=await self.downloader.builds(directory))
        except PageFailed as fault:
            # The item gets no path, which a pipeline might follow out of `dest`.
            await self.hand_over(replace(parcel.item(POM), cause=str(fault)))
            return
        pom = await self._pom(parcel)
        packaging = pom.packaging if pom else parcel.version.packaging
        for kind in besides_pom(packaging, self.classifiers):
            if self.memory.recall(parcel.key(kind)):
                self.tally.remembered += 1
            else:
                await self._file(parcel, kind, pom)

    async def hand_over(self, item: Binary) -> bool:
        """Pass an item through the pipelines, and say whether it came out."""
        self.tally.count(item)
        if item.status == "failed":
            logger.warning("Not delivered: %s", describe(item))
        await self.emit(item)
        has_passed = self.memory.has_passed(item)
        self.tally.turned_away += not has_passed
        return has_passed

    async def _pom(self, parcel: Parcel) -> Pom | None:
        if pom := remembered_pom(self.memory, parcel):
            self.tally.remembered += 1
            self.downloader.trust(parcel.url(POM))
            return pom
        try:
            item, pom = await self._download(parcel, POM)
        except PageFailed as fault:
            item = _undelivered(parcel, POM, fault)
        if await self.hand_over(item) and pom:
            self.memory.record(parcel.key(POM), json.dumps(asdict(pom)))
        return pom

    async def _file(self, parcel: Parcel, kind: Kind, pom: Pom | None) -> None:
        try:
            item = await self._under_either_extension(parcel, kind, pom)
        except NotPublished as fault:
            if pom is None:
                return  # The name was a guess, and the version has been reported as failed.
            is_optional = bool(kind.classifier) or pom.is_relocated
            item = _undelivered(parcel, kind, fault, "absent" if is_optional else "failed")
        except PageFailed as fault:
            item = _undelivered(parcel, kind, fault)
        status = item.status
        if await self.hand_over(item) and status != "failed":
            self.memory.record(parcel.key(kind), status)

    async def _under_either_extension(self, parcel: Parcel, kind: Kind, pom: Pom | None) -> Binary:
        """A packaging that was taken to make a jar may name its own extension after all."""
        try:
            return (await self._download(parcel, kind))[0]
        except NotPublished:
            if pom and not kind.classifier and pom.packaging != kind.extension:
                with suppress(NotPublished):
                    return (await self._download(parcel, Kind(pom.packaging)))[0]
            raise

    async def _download(self, parcel: Parcel, kind: Kind) -> tuple[Binary, Pom | None]:
        place = self.destination.place_of(parcel.path(kind))
        download = await self.downloader.download(parcel.url(kind), kind.extension, place)
        await self.run.write(_record, parcel.version.id, kind, download)
        item = parcel.item(kind)
        item.status = "verified" if download.is_verified else "unverified"
        item.cause = None if download.is_verified else "no checksum is published"
        item.path, item.file = parcel.path(kind), str(place)
        item.size, item.sha1 = download.size, download.sha1
        return item, download.pom


def remembered_pom(memory: DeltaFetch, parcel: Parcel) -> Pom | None:
    """The memory keeps what a POM said, since the file itself may be gone."""
    note = memory.recall(parcel.key(POM))
    return Pom(**json.loads(note)) if note else None


def _undelivered(
    parcel: Parcel, kind: Kind, fault: PageFailed, status: Status = "failed"
) -> Binary:
    return replace(parcel.item(kind), status=status, cause=str(fault), path=parcel.path(kind))


def _record(tx: Transaction, version_id: int, kind: Kind, download: Download) -> None:
    if download.pom:
        downloads.record_packaging(tx, version_id, download.pom.packaging)
    if download.is_verified:
        facts = (kind.classifier, kind.extension, download.size, download.sha1)
        downloads.record_file(tx, version_id, *facts)
