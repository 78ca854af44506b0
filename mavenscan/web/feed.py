"""New releases as an Atom feed."""

from fastapi import APIRouter, Request, Response

from mavenscan.store.queries.releases import latest_releases
from mavenscan.web.paging import Limit
from mavenscan.web.rendering import render
from mavenscan.web.site import TheSite, pattern_in, repository_in

router = APIRouter(include_in_schema=False)


@router.api_route("/feed.atom", methods=["GET", "HEAD"])
def feed(
    site: TheSite, request: Request, pattern: str = "", repo: str = "", limit: Limit = 100
) -> Response:
    wanted = pattern_in(pattern)
    with site.source.read() as tx:
        found = latest_releases(tx, wanted, limit=limit, repository=repository_in(repo))
    atom = "application/atom+xml; charset=utf-8"
    return render(request, "feed.xml", media_type=atom, releases=found, pattern=wanted)
