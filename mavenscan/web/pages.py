"""The pages for people. They work without JavaScript, which only keeps them current."""

from typing import Annotated
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import RedirectResponse

from mavenscan.errors import BadInput, MavenscanError
from mavenscan.store.queries import failures, releases
from mavenscan.store.queries.search import SORTS, Sort
from mavenscan.web import api
from mavenscan.web.activity import activity, outcome
from mavenscan.web.paging import Before, Offset
from mavenscan.web.problems import status_of
from mavenscan.web.rendering import render
from mavenscan.web.site import TheSite

# Of each list, on the overview.
RELEASES_SHOWN = 8
FAILURES_SHOWN = 4
PAUSES_SHOWN = 3

router = APIRouter(include_in_schema=False)


async def _fields(request: Request) -> dict[str, str]:
    fields = dict(parse_qsl((await request.body()).decode(errors="replace")))
    if "\0" in "".join(fields.values()):
        raise BadInput("The form holds a NUL character.")
    return fields


Form = Annotated[dict[str, str], Depends(_fields)]


@router.api_route("/", methods=["GET", "HEAD"])
def overview(
    site: TheSite, request: Request, added: str = "", repo: str = "", retried: int | None = None
) -> Response:
    with site.source.read() as tx:
        status = site.status(tx)
        return render(
            request,
            "overview.html",
            now=tx.now,
            status=status,
            activity=activity(site, tx, status, PAUSES_SHOWN),
            releases=releases.latest_releases(tx, limit=RELEASES_SHOWN),
            failures=failures.parked(tx, None, FAILURES_SHOWN),
            added=outcome(tx, repo, added),
            retried=retried,
        )


@router.post("/add")
def add(site: TheSite, request: Request, form: Form) -> Response:
    target, repo = form.get("target", ""), form.get("repo", "")
    try:
        # The form's menu always names a repository, but a URL names its own.
        added = site.add(target, "" if "://" in target else repo)
    except MavenscanError as error:
        # The form again, with what was typed. It needs no database, which may be the trouble.
        return render(request, "add.html", status_of(error), target=target, repo=repo, error=error)
    query = urlencode({"added": added.path, "repo": added.repository})
    return RedirectResponse(f"/?{query}", 303)


@router.post("/retry")
def retry(site: TheSite, form: Form) -> Response:
    count = site.retry(form.get("path", ""), form.get("repo", ""))
    back = "/failures" if form.get("back") == "failures" else "/"
    return RedirectResponse(f"{back}?retried={count}", 303)


@router.get("/search")
def search(
    site: TheSite, request: Request, q: str = "", sort: Sort = "best", offset: Offset = 0
) -> Response:
    sort = api.order_for(q, sort)
    page = api.search_components(site, request, q, sort=sort, offset=offset)
    return render(request, "search.html", page=page, q=q, sort=sort, sorts=SORTS)


@router.get("/components/{name:path}")
def component(site: TheSite, request: Request, name: str, repo: str = "") -> Response:
    with site.source.read() as tx:
        found = site.component(tx, name, repo)
        return render(request, "component.html", now=tx.now, component=found)


@router.get("/releases")
def new_releases(
    site: TheSite, request: Request, pattern: str = "", before: Before = None
) -> Response:
    page = api.list_releases(site, request, pattern, before=before)
    return render(request, "releases.html", now=site.source.now(), page=page, pattern=pattern)


@router.get("/failures")
def failed(
    site: TheSite,
    request: Request,
    after: Annotated[str | None, Query(pattern=failures.CURSOR)] = None,
    retried: int | None = None,
) -> Response:
    page = api.list_failures(site, request, after)
    return render(request, "failures.html", now=site.source.now(), page=page, retried=retried)


@router.get("/api")
def api_reference(request: Request) -> Response:
    return render(request, "api.html", schema=request.app.openapi())
