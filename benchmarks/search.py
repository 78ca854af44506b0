"""Times the dashboard's search on as many components as Central has, against a small catalog.

    python -m benchmarks.search [--postgresql | --keep SMALL LARGE]

These catalogs have no rows of versions, so that they are quick to build. Their names come from
some twenty words, so each of those is in far more components than any word on Central is.
"""

from functools import partial

import httpx

from benchmarks.catalog import arguments, catalogs
from benchmarks.dashboard import get, serving
from benchmarks.measure import compare, milliseconds, paired, print_load
from mavenscan.sample.generator import HEADS, TAILS

SEARCHES = {
    "json client": "two words that many artifacts have",
    "core": "one artifact in ten has it",
    "json-core": "an exact name",
    f"{HEADS[0]}{TAILS[0]}1": "part of a few groups' names",
    "example": "a few components have it",
    "nowhere": "none has it",
    "library": "only in descriptions, of a third",
    "json library": "in artifacts and in descriptions",
    "library support": "both only in descriptions",
    "org.example.json:core": "a group, and part of an artifact",
    "*:*-core": "a pattern",
    "co": "two letters, common",
    "zq": "two letters, in none",
    "json&sort=recent": "by the last release",
    "json&sort=name": "by name",
    "json&sort=versions": "by the number of versions",
}


def main():
    options = arguments(__doc__).parse_args()
    with (
        catalogs(options, with_versions=False) as places,
        httpx.Client(timeout=60, trust_env=False) as client,
        serving(places[0]) as small,
        serving(places[1]) as large,
    ):
        for words, about in SEARCHES.items():
            address = f"/search?q={words}"
            sides = (partial(milliseconds, get, client, url, address) for url in (small, large))
            compare(f"{words} ({about})"[:52], paired(*sides, 7), "ms")
    print_load()


if __name__ == "__main__":
    main()
