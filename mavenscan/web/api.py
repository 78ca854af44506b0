"""The JSON API. The docstrings here are its documentation, at /api and in /openapi.json."""

from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from mavenscan.store.queries import failures, releases, search
from mavenscan.store.queries.lookup import ComponentDetail
from mavenscan.store.queries.status import Status
from mavenscan.times import parse_time
from mavenscan.web.activity import Activity, activity
from mavenscan.web.paging import Before, Limit, Offset, Page, page_of
from mavenscan.web.problems import Problem
from mavenscan.web.site import Added, TheSite, pattern_in, repository_in

PAUSES_SHOWN = 50

router = APIRouter(
    prefix="/api",
    responses={
        "4XX": {"model": Problem, "description": "The request was refused."},
        503: {"model": Problem, "description": "The database is missing, locked or out of reach."},
    },
)

_REPO = "A repository's base URL, or central or google."
Repo = Annotated[str, Query(description=_REPO)]


class AddRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    target: str = Field(description="group:artifact, a group, a path or a URL.")
    repo: str = Field("", description=f"{_REPO} The database must know it already.")


class RetryRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    path: str = Field("", pattern=r"^[^\x00]*$", description="A directory. Without one, all.")
    repo: str = Field("", description=f"{_REPO} Without one, all.")


@dataclass(frozen=True, slots=True)
class Retried:
    pages: int


def order_for(words: str, asked: search.Sort) -> search.Sort:
    # Without words there is no best match, and the order of names is the one with an index.
    return "name" if asked == "best" and not words.strip() else asked


@router.get("/status")
def get_status(site: TheSite, repo: Repo = "") -> Status:
    """Totals, backlog, gates and workers: the JSON of `mavenscan status`."""
    with site.source.read() as tx:
        return site.status(tx, repo)


@router.get("/activity")
def get_activity(site: TheSite) -> Activity:
    """Progress by phase, half an hour's requests by the minute, and the latest pauses."""
    with site.source.read() as tx:
        return activity(site, tx, site.status(tx), PAUSES_SHOWN)


@router.get("/components")
def search_components(
    site: TheSite,
    request: Request,
    q: Annotated[str, Query(description="Words, or a pattern with * or :.")] = "",
    repo: Repo = "",
    since: Annotated[str, Query(description="Released on or after this ISO 8601 date.")] = "",
    min_versions: Annotated[int, Query(description="With at least so many versions.")] = 1,
    packaging: Annotated[str, Query(description="Such as jar or pom.")] = "",
    sort: Annotated[search.Sort, Query(description=f"One of {', '.join(search.SORTS)}.")] = "best",
    offset: Offset = 0,
    limit: Limit = 50,
) -> Page[search.ComponentSummary]:
    """Search the catalog."""
    with site.source.read() as tx:
        found = search.search(
            tx,
            q,
            repository=repository_in(repo),
            since=parse_time(since) if since else None,
            min_versions=min_versions,
            packaging=packaging,
            sort=order_for(q, sort),
            offset=offset,
            limit=limit + 1,
        )
    return page_of(request, found, limit, lambda _: {"offset": offset + limit})


@router.get("/components/{name:path}")
def get_component(
    site: TheSite, name: Annotated[str, Path(description="group:artifact")], repo: Repo = ""
) -> ComponentDetail:
    """A component, its versions and its next visit: the JSON of `mavenscan show`."""
    with site.source.read() as tx:
        return site.component(tx, name, repo)


@router.get("/releases")
def list_releases(
    site: TheSite,
    request: Request,
    pattern: Annotated[str, Query(description="A group, or group:artifact[:version] with *.")] = "",
    repo: Repo = "",
    before: Before = None,
    limit: Limit = 50,
) -> Page[releases.Release]:
    """New releases, the latest found first. The old versions of a first scan are not among them."""
    with site.source.read() as tx:
        found = releases.latest_releases(
            tx, pattern_in(pattern), before, limit + 1, repository=repository_in(repo)
        )
    return page_of(request, found, limit, lambda last: {"before": last.cursor})


@router.get("/failures")
def list_failures(
    site: TheSite,
    request: Request,
    after: Annotated[
        str | None, Query(pattern=failures.CURSOR, description="The cursor of a failure.")
    ] = None,
    limit: Limit = 50,
) -> Page[failures.FailedPage]:
    """The pages that are parked after failing, with their causes."""
    with site.source.read() as tx:
        found = failures.parked(tx, after, limit + 1)
    return page_of(request, found, limit, lambda last: {"after": last.cursor})


@router.post("/add")
def add_target(site: TheSite, body: AddRequest) -> Added:
    """Put a target ahead of any backlog."""
    return site.add(body.target, body.repo)


@router.post("/retry")
def retry_failures(site: TheSite, body: RetryRequest) -> Retried:
    """Make the parked pages at and below a directory due now."""
    return Retried(site.retry(body.path, body.repo))
