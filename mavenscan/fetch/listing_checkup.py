"""Asks witnesses whether a host that serves files also serves listings, and closes them if not."""

from functools import partial

from mavenscan.crawl import endings
from mavenscan.fetch.checkup import Checkup
from mavenscan.fetch.closures import Closures
from mavenscan.fetch.faults import (
    LONGEST_CAUSE,
    CutShort,
    NetworkError,
    NoListings,
    PageFailed,
    Refused,
    Unauthorized,
    Unserved,
)
from mavenscan.fetch.witnesses import Witnesses
from mavenscan.planning.politeness import Part
from mavenscan.text import printable


class ListingCheckup:
    def __init__(self, checkup: Checkup, closures: Closures, witnesses: Witnesses) -> None:
        self._checkup, self._closures, self._witnesses = checkup, closures, witnesses
        # The moment when the last listing that was right was asked for.
        self._well_at = 0

    async def check(self, suspect: str, *, is_absent: bool, were_listed: bool) -> None:
        """Files are served, but a listing was not. Close listings if no other is served either."""
        since = self._checkup.moment()
        async with self._checkup.alone(is_alarm=not is_absent):
            if self._closures.no_listings:
                raise NoListings(self._closures.no_listings)
            if self._well_at > since:
                return
            if problem := await self._problem(suspect, is_absent, were_listed):
                # The whole host may have gone wrong just now.
                await self._checkup.right_witness(suspect, is_absent)
                if self._checkup.troubled_at < since:
                    await self._closures.close(Part.LISTINGS, *problem)

    async def retry(self, url: str) -> None:
        """After a closure, ask for a witness before any other listing is asked for."""
        async with self._checkup.alone(is_alarm=False):
            await self._closures.require_open(Part.LISTINGS)
            if await self._closures.was_closed(Part.LISTINGS):
                if problem := await self._problem(url, False, True):
                    await self._closures.close(Part.LISTINGS, *problem)
                await self._closures.reopen(Part.LISTINGS)

    async def _problem(
        self, suspect: str, is_absent: bool, were_listed: bool
    ) -> tuple[str, float] | None:
        """Why no listing is served, with the seconds of any Retry-After. None if one is."""
        witnesses, problem = await self._witnesses.listings(suspect), None
        if is_absent and not any(each.known_good for each in witnesses):
            return None
        for witness in witnesses:
            asked_at = self._checkup.moment()
            try:
                await witness.ask(partial(self._checkup.get, expects_403=True))
            except (NetworkError, CutShort) as fault:
                return printable(str(fault), LONGEST_CAUSE), 0.0
            except (Refused, Unauthorized) as refusal:
                if isinstance(refusal, Refused) and not refusal.is_plain_403:
                    return str(refusal), refusal.asked
                # Some servers deny the root's listing and serve the others.
                if witness.known_good or were_listed:
                    problem = problem or (str(refusal), 0.0)
            except Unserved as answer:
                if witness.known_good:
                    problem = problem or (endings.block_reason(witness.url, str(answer)), 0.0)
            except PageFailed:
                pass
            else:
                self._well_at = asked_at
                return None
        return problem
