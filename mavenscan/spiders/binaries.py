"""The spider that downloads the selected versions' files."""

import asyncio
from contextlib import ExitStack, suppress

from scrapy import signals
from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings

from mavenscan.crawl import endings
from mavenscan.crawl.endings import Ending, Stopped
from mavenscan.downloads.courier import Courier, remembered_pom
from mavenscan.downloads.destination import Destination, Full
from mavenscan.downloads.download import Downloader
from mavenscan.downloads.lookup import Lookup
from mavenscan.downloads.memory import DeltaFetch, MemoryFolder
from mavenscan.downloads.options import OPTIONS, Options
from mavenscan.downloads.parcel import POM, Parcel, besides_pom
from mavenscan.downloads.selected import Selected
from mavenscan.downloads.tally import Estimate, Tally
from mavenscan.errors import BadInput, MavenscanError
from mavenscan.spiders.base import MavenSpider
from mavenscan.store.catalog import downloads
from mavenscan.store.database import Transaction
from mavenscan.store.queries import selection
from mavenscan.store.queue import gates
from mavenscan.text import in_units

_MIDDLEWARES = {
    "mavenscan.downloads.memory.DeltaFetch": 100,
    "scrapy_deltafetch.DeltaFetch": None,
}
# For settings that are derived from the user's own, which Scrapy would put back.
_ABOVE_THE_USER = SETTINGS_PRIORITIES["cmdline"] + 1
_NO_VERSION = Ending("finished", "No version in the catalog matches.", resumable=False)
_NO_COMPONENT = (
    "No component in the catalog matches. Scan a group first, with `mavenscan crawl deepscan -a "
    "path=GROUP`; a GROUP:ARTIFACT needs no scan."
)


class BinariesSpider(MavenSpider):
    """Each selected version's main file and POM, checked, in Maven's layout."""

    name = "binaries"
    options = (*selection.OPTIONS, *OPTIONS)

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        settings.set("DELTAFETCH_ENABLED", True, "spider")
        merged = {**settings.getdict("SPIDER_MIDDLEWARES"), **_MIDDLEWARES}
        settings.set("SPIDER_MIDDLEWARES", merged, _ABOVE_THE_USER)

    def prepare(self) -> None:
        run, settings = self.run, self.settings
        self._options = Options.parse(run.arguments.options)
        self._selected = Selected(run)
        self._destination = Destination(self._options.dest, self._options.max_bytes)
        self._tally, self._estimate = Tally(), Estimate()
        self._is_full = False
        if not settings.getbool("DELTAFETCH_ENABLED"):
            raise BadInput("DELTAFETCH_ENABLED cannot be turned off: use -a deltafetch_reset=1.")
        self._starts_over = run.arguments.force or settings.getbool("DELTAFETCH_RESET")
        folder = MemoryFolder(settings, self._options.dest, self.name)
        with ExitStack() as held:
            held.callback(folder.close)
            folder.open(reset=self._starts_over and not self._options.dry_run)
            if not self._options.dry_run:
                self._destination.open()
                held.callback(self._destination.close)
            if self.jobdir and run.arguments.force:
                with run.database.write() as tx:
                    self.jobdir.mark_forced(tx)
            self._held = held.pop_all()
        # Not in `closed`: the memory must be closed before it loses its lock.
        self.crawler.signals.connect(self._release, signals.engine_stopped)
        settled = {"DELTAFETCH_DIR": str(folder.path), "DELTAFETCH_RESET": False}
        settings.setdict(settled, _ABOVE_THE_USER)

    async def work(self) -> None:
        run, tally = self.run, self._tally
        memory = self.crawler.get_spider_middleware(DeltaFetch)
        assert memory is not None
        downloader = Downloader(self.fetcher, self._destination)
        classifiers = self._options.classifiers
        courier = Courier(run, downloader, self._destination, memory, self.emit, classifiers, tally)
        async for unknown in Lookup(self.fetcher).failures(self._selected.named):
            await courier.hand_over(unknown)
        try:
            await self._selected.settle()
        except BadInput as nothing_scanned:
            raise _nothing_to_download(tally.first_failures or [str(nothing_scanned)]) from None
        if self._options.dry_run:
            await self._weigh(None if self._starts_over else memory)
        else:
            await self._deliver_all(courier)
        await self._conclude()

    def report(self, tx: Transaction) -> list[str]:
        run = self.run
        if self._options.dry_run:
            _, limits = gates.read(tx, run.repository.host, run.limits)
            return [*self._estimate.lines(limits), *self._tally.problems()]
        lines = [self._tally.summary(), *self._tally.problems(), f"Folder: {self._options.dest}"]
        if self._tally.remembered and not self._tally.delivered:
            lines.append("Deleted files are not fetched again, unless with `-a force=1`.")
        return lines

    def _release(self) -> None:
        self._held.close()

    async def _deliver_all(self, courier: Courier) -> None:
        run, tally = self.run, self._tally
        names = ("CONCURRENT_REQUESTS", "CONCURRENT_REQUESTS_PER_DOMAIN")
        # A limit would cut several files off from their checksums, and could deliver none.
        at_once = 1 if run.arguments.limit else min(max(1, self.settings.getint(n)) for n in names)
        room = asyncio.Semaphore(at_once)

        async def deliver(parcel: Parcel) -> None:
            try:
                await courier.deliver(parcel)
            except Full:
                self._is_full = True
            except MavenscanError as error:
                run.end(endings.failed(error))
            except Stopped:
                pass
            finally:
                run.activity = tally.brief()
                room.release()

        async with asyncio.TaskGroup() as group:
            with suppress(Stopped):
                async for parcel in self._selected.parcels():
                    await room.acquire()
                    if self._is_full or run.ending:
                        break
                    tally.versions += 1
                    group.create_task(deliver(parcel))

    async def _weigh(self, memory: DeltaFetch | None) -> None:
        async for parcel in self._selected.parcels():
            pom = remembered_pom(memory, parcel) if memory else None
            packaging = pom.packaging if pom else parcel.version.packaging
            kinds = [POM, *besides_pom(packaging, self._options.classifiers)]
            new = [kind for kind in kinds if not (memory and memory.recall(parcel.key(kind)))]
            sizes = await self.run.read(downloads.sizes, parcel.version.id) if new else {}
            known = [sizes.get((kind.classifier, kind.extension)) for kind in new]
            self._estimate.count(known, len(kinds) - len(new), parcel.is_snapshot)

    async def _conclude(self) -> None:
        run, tally = self.run, self._tally
        run.check()
        if self._is_full:
            cap = in_units(self._options.max_bytes or 0)
            run.stop(Ending("max_bytes", f"Stopped before a file that would pass {cap} in all."))
        if not (tally.versions or self._estimate.versions):
            if tally.first_failures:
                raise _nothing_to_download(tally.first_failures)
            if await self._selected.matches_no_component():
                raise BadInput(_NO_COMPONENT)
            run.stop(_NO_VERSION)
        if tally.statuses["failed"] or tally.turned_away:
            if self.jobdir:
                await run.write(self.jobdir.mark_finished)
            run.stop(Ending("incomplete", "Finished, but the set is incomplete."))


def _nothing_to_download(causes: list[str]) -> BadInput:
    return BadInput("Nothing to download. " + "; ".join(causes))
