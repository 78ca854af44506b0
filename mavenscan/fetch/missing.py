"""Learns with which status a repository says "missing". S3 says 403, and JitPack 401."""

import asyncio

from mavenscan.crawl.run import Run
from mavenscan.fetch import http
from mavenscan.fetch.checkup import Checkup
from mavenscan.fetch.faults import NetworkError, PageFailed, Refused, Unauthorized
from mavenscan.maven.coordinates import METADATA
from mavenscan.store.queue import witnesses
from mavenscan.store.queue.witnesses import MissingAnswer
from mavenscan.times import MONTH

# A file that no repository has.
NO_SUCH_FILE = f"mavenscan/no-such-component/{METADATA}"


class MissingStatus:
    def __init__(self, run: Run, checkup: Checkup, stored: MissingAnswer | None) -> None:
        self._run, self._checkup, self._answer = run, checkup, stored
        self._lock = asyncio.Lock()

    def means_missing(self, status: int) -> bool:
        return self._answer is not None and self._answer.status == status

    async def learn(self, suspect: str) -> None:
        """A file was denied while a witness was served. See what a file that cannot exist gets.

        This happens at most once a month. Central is never asked: it says 404.
        """
        run, checkup = self._run, self._checkup
        async with self._lock:
            is_known = self._answer and abs(run.database.now() - self._answer.learned_at) < MONTH
            if is_known or run.config.is_central(run.repository.host):
                return
            asked_at, status = checkup.moment(), await self._ask()
            if status in http.DENIALS:
                # A ban that began just now would look the same.
                witness = await checkup.check_host(suspect)
                if witness is None or witness.is_listing or checkup.troubled_at > asked_at:
                    return
            if status:
                await self._remember(status)

    async def saw_not_found(self, status: int) -> None:
        """A server that has a 404 for files does not use 403 for them, or no longer does."""
        if self.means_missing(403):
            await self._remember(status)

    async def _ask(self) -> int | None:
        request = http.page_request(self._run.repository.url_of(NO_SUCH_FILE))
        try:
            return (await self._checkup.get(request, expects_403=True)).status
        except Refused as refusal:
            return 403 if refusal.is_plain_403 else None
        except Unauthorized:
            return 401
        except (NetworkError, PageFailed):
            return None

    async def _remember(self, status: int) -> None:
        repository_id = self._run.scope.repository_id
        self._answer = await self._run.write(witnesses.save_missing_answer, repository_id, status)
