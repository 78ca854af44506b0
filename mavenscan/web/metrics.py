"""Prometheus metrics. They come from the database, so they cover every worker on every machine."""

from collections import Counter
from collections.abc import Iterator

from fastapi import APIRouter, Request, Response
from prometheus_client import CollectorRegistry, Gauge
from prometheus_client.exposition import choose_encoder

from mavenscan.store.queries.status import Status
from mavenscan.times import parse_time
from mavenscan.web.activity import Traffic, traffic
from mavenscan.web.site import TheSite

router = APIRouter(include_in_schema=False)

# All are gauges: versions can be withdrawn, and the day's requests start again at midnight UTC.
_HELP = {
    "components": "Components in the catalog.",
    "versions": "Versions that are present.",
    "due_pages": "Pages that are due for a visit.",
    "failed_pages": "Pages that are parked after failing.",
    "backlog_seconds": "How long the due pages take at the host's limits.",
    "workers": "Running crawls.",
    "requests_last_minute": "Requests sent in about the last minute.",
    "requests_per_minute_limit": "The cap on requests a minute.",
    "requests_today": "Requests sent since midnight UTC.",
    "requests_per_day_limit": "The cap on requests a day.",
    "pause_remaining_seconds": "Time left of a pause after the host pushed back, or 0.",
}


@router.get("/metrics")
def metrics(site: TheSite, request: Request) -> Response:
    with site.source.read() as tx:
        status = site.status(tx)
        recent = traffic(tx, status)
    registry = CollectorRegistry()
    gauges: dict[str, Gauge] = {}
    for name, labels, value in _samples(status, recent):
        if value is not None:
            if name not in gauges:
                gauges[name] = Gauge(name, _HELP[name], labels, "mavenscan", registry=registry)
            gauges[name].labels(**labels).set(value)
    encode, media_type = choose_encoder(request.headers.get("Accept", ""))
    return Response(encode(registry), media_type=media_type)


def _samples(
    status: Status, recent: dict[str, Traffic]
) -> Iterator[tuple[str, dict[str, str], float | None]]:
    workers = Counter(worker.repository for worker in status.workers)
    for each in status.repositories:
        gate, repository, host = each.gate, {"repository": each.url}, {"host": each.gate.host}
        yield "components", repository, each.components
        yield "versions", repository, each.versions
        for phase, due in each.backlog.items():
            yield "due_pages", {**repository, "phase": phase}, due
        yield "failed_pages", repository, each.failed
        yield "backlog_seconds", repository, each.backlog_seconds
        yield "workers", repository, workers[each.url]
        yield "requests_last_minute", host, recent[gate.host].requests_last_minute
        yield "requests_per_minute_limit", host, gate.requests_per_minute
        yield "requests_today", host, gate.requests_today
        yield "requests_per_day_limit", host, gate.requests_per_day
        resumes_at = parse_time(gate.paused_until or status.time)
        yield "pause_remaining_seconds", host, resumes_at - parse_time(status.time)
