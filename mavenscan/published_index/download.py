"""Downloads a file of the published index, and says how far it has come."""

import logging
import shutil
from pathlib import Path

from mavenscan.errors import FormatError
from mavenscan.fetch.fetcher import Fetcher
from mavenscan.fetch.files import Corrupt, FileDownload
from mavenscan.fetch.transfer import PartialFile
from mavenscan.planning.retry import QUICK_RETRIES
from mavenscan.text import in_units

logger = logging.getLogger(__name__)

# The room that a first import takes, as a multiple of the packed file: scratch file and catalog.
IMPORT_ROOM = 8


async def download(fetcher: Fetcher, url: str, file: Path) -> None:
    """The file gets its name only once it is whole and checked, so one that exists is done."""
    if file.exists():
        return
    file.parent.mkdir(parents=True, exist_ok=True)
    partial, is_announced = PartialFile(file.with_suffix(".part")), False

    def progress(size: int, total: int | None) -> None:
        nonlocal is_announced
        if not is_announced:
            is_announced = True
            _announce(url, file.parent, size, total)
        of_total = f" of {in_units(total)}" if total else ""
        fetcher.run.activity = f"downloading {file.name}: {in_units(size)}{of_total}"

    try:
        await FileDownload(
            fetcher, url, partial, progress, retries=QUICK_RETRIES, checks_itself=True
        ).fetch()
    except Corrupt as fault:
        raise FormatError(f"it does not match its published checksum ({fault})") from None
    partial.path.rename(file)
    partial.discard()


def _announce(url: str, folder: Path, size: int, total: int | None) -> None:
    if total is None:
        logger.info("Downloading %s, whose size the server does not tell", url)
        return
    free = shutil.disk_usage(folder).free
    resumed = f", from {in_units(size)} on" if size else ""
    room = f"{folder} has {in_units(free)} free"
    logger.info("Downloading %s (%s%s); %s", url, in_units(total), resumed, room)
    if total - size + IMPORT_ROOM * total > free:
        needed = in_units(IMPORT_ROOM * total)
        logger.warning("Importing all of it takes about %s more, which is not free.", needed)
