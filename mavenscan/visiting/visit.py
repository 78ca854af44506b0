"""One visit: the requests that a frontier row needs, and what their answers come to."""

from contextlib import nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from hashlib import blake2b

from mavenscan.errors import FormatError
from mavenscan.fetch.faults import Disallowed, Missing, NoListings, PageFailed, Unserved
from mavenscan.fetch.fetcher import Fetcher, validators_of
from mavenscan.maven import layout
from mavenscan.maven.coordinates import METADATA
from mavenscan.maven.listing import Listing
from mavenscan.maven.metadata import Metadata, parse_metadata
from mavenscan.maven.target import past_limits
from mavenscan.planning.lanes import UNDER_ADDED, Phase
from mavenscan.planning.retry import Failure
from mavenscan.store.catalog import versions
from mavenscan.store.catalog.visits import Findings, Validators
from mavenscan.store.queue import frontier
from mavenscan.store.queue.claims import Claim

NOTHING = Listing({}, {})


class Visit:
    def __init__(self, fetcher: Fetcher, claim: Claim) -> None:
        self.claim = claim
        # What the server answered for a directory where nothing was found, now or ever.
        self.not_found: Unserved | None = None
        run = fetcher.run
        self._run, self._fetcher = run, fetcher
        self._path = claim.path
        self._is_component = claim.is_component
        self._priority = 2 * max(0, claim.priority - UNDER_ADDED + 1)
        self._failure: Failure | None = None
        self._listing: Listing | None = None
        self._body: bytes | None = None
        self._validators = Validators()
        self._unchanged = False
        self._no_metadata: Missing | None = None
        self._listing_fault: PageFailed | None = None
        self._is_unlisted = False

    async def read(self, *, always_list: bool) -> None:
        """Make the requests. Raises `NoListings` for a directory that cannot be listed for now."""
        claim = self.claim
        if claim.phase != Phase.UPDATE:
            await self._read_directory()
        elif claim.listed_at and not claim.has_metadata and not self._fetcher.listings_closed:
            await self._read_component_without_metadata()
        else:
            await self._read_metadata()
            will_retry = self._failure is not None and not self._failure.lasting
            if not will_retry and (always_list or await self._listing_may_add()):
                look_again = always_list or bool(claim.relist_at and self._is_time_to_relist)
                await self._read_listing_if_possible(look_again=look_again)
        await self._look_into_a_version()
        if not (self._body or self._listing or claim.is_component or claim.visited_at):
            fault = self._listing_fault
            self.not_found = fault if isinstance(fault, Unserved) else self._no_metadata

    @property
    def _is_time_to_relist(self) -> bool:
        return (self.claim.relist_at or 0) <= self._run.database.now()

    @property
    def _no_listing(self) -> bool:
        return isinstance(self._listing_fault, Missing)

    @property
    def may_be_component(self) -> bool:
        if self._body is not None or self._unchanged:
            return True
        if self._listing is None:
            return self._is_component and bool(self._no_listing or self._no_metadata)
        return self._is_component or layout.holds_version_files(self._path, self._listing)

    @property
    def above_the_root(self) -> str:
        """The end of the repository's URL, if the metadata takes it for the start of its group."""
        if not isinstance(self._metadata, Metadata):
            return ""
        above = layout.directories_above(self._path, self._metadata)
        return above if self._run.repository.url.endswith(f"/{above}") else ""

    @cached_property
    def findings(self) -> Findings:
        """What the answers say, once the metadata is parsed."""
        if self.not_found:
            return Findings(failure=self._failure or self.not_found.failure)
        metadata, listing, failure = self._metadata, self._listing, self._failure
        if self._listing_fault and not self._no_listing:
            failure = failure or self._listing_fault.failure
        is_listed = listing is not None and METADATA in listing.files
        if isinstance(metadata, Failure):
            metadata, failure = None, metadata
        elif self._no_metadata and is_listed:
            failure = Failure(f"{METADATA}: {self._no_metadata}")
        is_component = self._is_component
        if failure and listing and is_listed:
            is_component |= layout.has_version_names(listing)
            if not is_component and layout.holds_version_files(self._path, listing):
                # Only the metadata can tell a version from a component with a stray POM.
                return Findings(failure=failure)
        was_asked_for = self._body is not None or self._unchanged or failure
        if self._no_metadata or (listing is not None and not is_listed and not was_asked_for):
            metadata = Metadata()
        listing = NOTHING if self._no_listing else listing
        is_unknown = listing is None and not self._is_unlisted
        return Findings(
            layout.interpret(self._path, listing, metadata, is_component),
            has_listing=None if is_unknown else self._listing is not None,
            listing_digest=_digest(listing) if listing else None,
            metadata_unchanged=self._unchanged,
            validators=self._validators,
            failure=failure,
        )

    @cached_property
    def _metadata(self) -> Metadata | Failure | None:
        try:
            return None if self._body is None else parse_metadata(self._body)
        except FormatError as error:
            return PageFailed(f"{METADATA}: {error}").failure

    async def _read_directory(self) -> None:
        await self._read_listing()
        if self._listing and layout.needs_metadata(self._path, self._listing):
            await self._read_metadata()

    async def _read_component_without_metadata(self) -> None:
        try:
            await self._read_directory()
        except NoListings:
            await self._read_metadata()

    async def _listing_may_add(self) -> bool:
        """Whether a check needs the listing too: for dates, a second opinion, or as routine."""
        claim = self.claim
        if claim.attempts or self._is_time_to_relist:
            return True
        if not isinstance(self._metadata, Metadata):
            return not self._unchanged
        return await self._run.read(versions.declares_news, claim.id, self._metadata.versions)

    async def _read_metadata(self) -> None:
        known = Validators(self.claim.etag, self.claim.last_modified)
        read = partial(self._fetcher.metadata, self._path, known, self._next_priority())
        try:
            url = self._run.repository.url_of(self._path + METADATA)
            response = await self._fetcher.confirmed(read, url)
        except Missing as missing:
            self._no_metadata = missing
        except PageFailed as fault:
            self._failure = replace(fault.failure, cause=f"{METADATA}: {fault}")
        else:
            self._unchanged = response.status == 304
            self._body = None if self._unchanged else response.body
            self._validators = validators_of(response)

    async def _read_listing(self) -> PageFailed | None:
        """Returns what went wrong, which has been noted."""
        read = partial(self._fetcher.listing, self._path, self._next_priority())
        try:
            listing = await self._fetcher.confirmed(read, self._run.repository.url_of(self._path))
            await self._refuse_endless(listing)
        except PageFailed as fault:
            self._listing_fault = fault
            return fault
        self._listing = listing
        self._is_component |= bool(listing.versions)
        return None

    async def _read_listing_if_possible(self, *, look_again: bool) -> None:
        """A component can do without its listing, and only lacks the dates then."""
        fetcher, has_metadata = self._fetcher, self._body is not None or self._unchanged
        async with nullcontext() if fetcher.has_been_listed else fetcher.first_listing:
            if fetcher.is_unlisted(look_again=look_again):
                self._is_unlisted = True
                return
            with suppress(NoListings):
                fault = await self._read_listing()
                if has_metadata and isinstance(fault, Disallowed):
                    self._listing_fault = None
                elif (
                    has_metadata and fault and fault.failure.lasting and not fetcher.has_been_listed
                ):
                    self._listing_fault, self._is_unlisted = None, True
                    await fetcher.mark_unlisted()

    async def _look_into_a_version(self) -> None:
        """Without metadata, the files of one version show that a directory is a component."""
        if self._is_component or self._body is not None or self._listing is None:
            return
        if version := layout.likely_version(self._path, self._listing):
            path = f"{self._path}{version}/"
            try:
                listing = await self._fetcher.listing(path, self._next_priority())
            except (PageFailed, NoListings):
                return  # Then each subdirectory gets a visit of its own.
            self._is_component = layout.holds_version_files(path, listing)

    async def _refuse_endless(self, listing: Listing) -> None:
        if listing.directories and (problem := past_limits(f"{self._path}x/")):
            raise PageFailed(f"its subdirectories are {problem}")
        # A loop comes back in by a name that is on the path already. With one subdirectory it may
        # well be real (junit/junit/junit/), and costs no more than the limit on depth allows.
        again = not listing.directories.keys().isdisjoint(self._path.split("/"))
        if again and len(listing.directories) > 1 and self._path != self._run.scope.path:
            where = (self.claim.repository_id, self._path, _digest(listing))
            if (above := await self._run.read(frontier.repeated_ancestor, *where)) is not None:
                raise PageFailed(f"a loop: it repeats the listing of /{above}")

    def _next_priority(self) -> int:
        """At the gate an added target goes first, and a visit under way before one that begins."""
        priority, self._priority = self._priority, self._priority | 1
        return priority


def _digest(listing: Listing) -> bytes:
    return blake2b("/".join(sorted(listing.directories)).encode(), digest_size=8).digest()
