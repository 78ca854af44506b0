"""Times the dashboard's pages on a catalog of Central's size, against a small one.

    python -m benchmarks.dashboard [--pairs N] [--postgresql | --keep SMALL LARGE]

Each page is timed from the start of a new server to its first answer, and on a running server.
"""

import re
from contextlib import contextmanager
from functools import partial

import httpx

from benchmarks.catalog import KNOWN, arguments, catalogs
from benchmarks.measure import compare, milliseconds, paired, print_load
from tests.support.project import Project, wait_until

UNKNOWN = "/components/org.example.json:unknown"
ADDRESSES = (
    *("/", "/api/status", "/metrics", f"/components/{KNOWN}", "/releases", "/feed.atom"),
    *(f"/components/{KNOWN}/1.1.0-RC1", "/follows"),
    *("/failures", "/search", "/search?q=json+client", UNKNOWN, "/feed.atom?pattern=*:json-core"),
)


@contextmanager
def serving(place):
    with Project(place) as project:
        server = project.spawn("mavenscan", "serve", "--port", 0)
        yield wait_until(lambda: re.search(r"http://[^/\s]+", server.stdout))[0]


def get(client, url, address):
    assert client.get(url + address).status_code == (404 if address == UNKNOWN else 200)


def start_and_get(client, place, address):
    with serving(place) as url:
        get(client, url, address)


def main():
    parser = arguments(__doc__)
    parser.add_argument("--pairs", type=int, default=3, help="of starts, for each page")
    options = parser.parse_args()
    with catalogs(options) as places, httpx.Client(timeout=60, trust_env=False) as client:
        print("On a running server")
        with serving(places[0]) as small, serving(places[1]) as large:
            for address in ADDRESSES:
                sides = (partial(milliseconds, get, client, url, address) for url in (small, large))
                compare(address, paired(*sides, 15), "ms")
        print("With start-up")
        for address in ADDRESSES:
            sides = (partial(milliseconds, start_and_get, client, p, address) for p in places)
            compare(address, paired(*sides, options.pairs), "ms")
    print_load()


if __name__ == "__main__":
    main()
