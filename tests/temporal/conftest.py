from contextlib import ExitStack

import pytest
from click.testing import CliRunner

from mavenscan.cli import main
from tests.support import needs
from tests.support.project import Result


@pytest.fixture(scope="session")
def _temporal_server():
    needs.module("temporalio")
    from tests.temporal.cluster import Cluster

    with Cluster(needs.program("temporal"), in_memory=True) as cluster:
        yield cluster


@pytest.fixture
def cluster(_temporal_server):
    """The session's server, with a namespace for this test alone."""
    _temporal_server.use_new_namespace()
    return _temporal_server


@pytest.fixture
def start_worker(cluster, project, monkeypatch):
    """`start_worker(slots=4, **settings)` gives a `LocalWorker` on the project's database."""
    from tests.temporal.local_worker import LocalWorker

    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(
            LocalWorker(cluster, project, monkeypatch, **options)
        )


@pytest.fixture
def worker(start_worker):
    return start_worker()


@pytest.fixture
def temporal(cluster, project):
    """`temporal(*arguments)` runs `mavenscan temporal` in this process."""

    def run(*arguments):
        env = {"MAVENSCAN_DATABASE": str(project.database), **cluster.env}
        words = ["temporal", *map(str, arguments)]
        result = CliRunner(env=env).invoke(main, words, catch_exceptions=False)
        return Result(result.exit_code, result.stdout, result.stderr)

    return run
