"""Writes events as CloudEvents 1.0 in JSON: one text for `events`, webhooks and Kafka alike."""

from collections.abc import Iterable
from functools import lru_cache
from json.encoder import encode_basestring_ascii as quoted

from mavenscan.maven import purl
from mavenscan.maven.coordinates import Coordinates
from mavenscan.store.database import Transaction
from mavenscan.store.queries import events
from mavenscan.store.queries.events import Event
from mavenscan.store.queue.jobs import database_id
from mavenscan.times import iso

CONTENT_TYPE = "application/cloudevents+json; charset=utf-8"


class CloudEvents:
    """Formats the events of one database. It knows the repositories that were there at its start.

    The JSON is put together from cached parts. `json.dumps` alone would take longer than Kafka
    needs to send the event.
    """

    def __init__(self, tx: Transaction) -> None:
        self._urls = events.repository_urls(tx)
        database = database_id(tx)
        self._source = quoted(f"urn:mavenscan:{database}")
        self._prefix = "".join(filter(str.isalnum, database))[:12]

    def id_of(self, event: Event) -> str:
        """The same whenever the event is sent again.

        A database that is restored from a backup counts on from an old number, so the time is
        part of the id. Otherwise a receiver would drop the new events as repeats.
        """
        return f"{self._prefix}-{event.recorded_at}-{event.id}"

    def texts(self, batch: Iterable[Event]) -> list[str]:
        """One line of ASCII for each event."""
        texts = []
        for number, kind, at, repository_id, group, artifact, version, published, more in batch:
            name, fields, qualifier = _component(self._urls[repository_id], group, artifact)
            in_json, in_purl = _version(version)
            texts.append(
                f'{{"specversion":"1.0","id":"{self._prefix}-{at}-{number}",'
                f'"source":{self._source},"type":"mavenscan.version.{kind}",'
                f'"subject":"{name}:{in_json}","time":{_time(at)},"sequence":"{number:012}",'
                f'"datacontenttype":"application/json","data":{{{fields}{in_purl}{qualifier}",'
                f'"version":"{in_json}","published_at":{_time(published)}'
                f"{',' + more[1:] if more else '}'}}}"
            )
        return texts


@lru_cache(maxsize=4096)
def _component(repository: str, group_id: str, artifact_id: str) -> tuple[str, str, str]:
    """The name for `subject`, the fields of `data` up to the purl's version, and the purl's end."""
    before, after = purl.around_version(repository, Coordinates(group_id, artifact_id))
    group, artifact = quoted(group_id), quoted(artifact_id)
    fields = f'"repository":{quoted(repository)},"group_id":{group},"artifact_id":{artifact}'
    return f"{group[1:-1]}:{artifact[1:-1]}", f'{fields},"purl":"{before}', after


@lru_cache(maxsize=4096)
def _version(version: str) -> tuple[str, str]:
    return quoted(version)[1:-1], purl.encode(version)


@lru_cache(maxsize=4096)
def _time(seconds: int | None) -> str:
    return "null" if seconds is None else f'"{iso(seconds)}"'
