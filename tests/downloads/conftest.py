import json
from dataclasses import dataclass
from itertools import count

import pytest

from mavenscan.sample import SampleRepository


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    items: list
    # The paths that this run asked the server for.
    requests: list

    def statuses(self):
        return {item["path"].rpartition("/")[2]: item["status"] for item in self.items}


class Job:
    """One repository and one destination, and runs of the spider between them."""

    def __init__(self, project, server, folder):
        self.project, self.server, self.repository = project, server, server.repository
        self.dest = folder / "jars"
        self._feeds = (folder / f"items-{number}.jsonl" for number in count())

    def release(self, artifact, *versions, **options):
        for version in versions:
            self.repository.release("org.acme", artifact, version, **options)

    def start(self, settings=None, **arguments):
        self.feed, self._logged = next(self._feeds), len(self.server.log)
        arguments = {"dest": self.dest, **arguments}
        return self.project.start("binaries", self.server, settings, "-O", self.feed, **arguments)

    def outcome(self, process):
        result = process.wait()
        lines = self.feed.read_text().splitlines() if self.feed.exists() else []
        requests = [request.path for request in self.server.log[self._logged :]]
        return Outcome(result.code, result.output, list(map(json.loads, lines)), requests)

    def run(self, settings=None, **arguments):
        return self.outcome(self.start(settings, **arguments))

    def files(self):
        found = (path for path in self.dest.rglob("*") if path.is_file())
        return {path.relative_to(self.dest).as_posix(): path.read_bytes() for path in found}

    def names(self):
        return {path.rpartition("/")[2] for path in self.files()}


@pytest.fixture
def job(project, serve, tmp_path):
    return Job(project, serve(SampleRepository()), tmp_path)


@pytest.fixture
def any_job(any_project, serve, tmp_path):
    return Job(any_project, serve(SampleRepository()), tmp_path)
