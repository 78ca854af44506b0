"""What any release has written opens, whole, and its job resumes."""

import gzip
import json
import shutil
from pathlib import Path

import pytest

from mavenscan import __version__
from mavenscan.sample import generate
from tests.releases.record import GENERATED
from tests.support.scans import asked, assert_ended

HERE = Path(__file__).parent
RELEASES = sorted({__version__, *(file.parent.name for file in HERE.glob("*/mavenscan.db.gz"))})


@pytest.mark.parametrize("release", RELEASES)
def test_a_released_database_and_jobdir(project, serve, tmp_path, release):
    sample = HERE / release
    facts = json.loads(gzip.decompress((sample / "facts.json.gz").read_bytes()))
    project.database.write_bytes(gzip.decompress((sample / "mavenscan.db.gz").read_bytes()))
    jobdir = shutil.copytree(sample / "job", tmp_path / "job")

    for then, now in zip(facts["export"], project.export(), strict=True):
        assert then.items() <= now.items()
    for words, output in facts.get("commands", ()):
        lines = zip(output.splitlines(), project.run(*words).stdout.splitlines(), strict=True)
        assert all(json.loads(then).items() <= json.loads(now).items() for then, now in lines)
    assert release == "1.0.0" or "odd" in project.run("follow").stdout
    assert "org.odd:core  every 7 days" in project.run("pin").stdout
    assert project.show("org.odd:backported")["highest"] == "2.0"

    # The recorded port may be taken by now, so its requests go through a proxy that answers them.
    url, proxy = f"http://127.0.0.1:{facts['port']}/maven2/", serve(generate(**GENERATED))

    def answer(request):
        request.path = request.path.removeprefix(url)
        return proxy.answer(request)

    proxy.intercept = answer
    project.env = {"http_proxy": f"http://127.0.0.1:{proxy.port}"}
    resumed = project.spawn(
        *("scrapy", "crawl", "update", "-s", f"JOBDIR={jobdir}"),
        *("-s", "MAVENSCAN_REQUESTS_PER_MINUTE=0"),
    )
    assert_ended(resumed.wait(), 0, f"Repository: {url}org/odd/", "nothing due")
    paths = [path for path in asked(proxy) if path.startswith("org/odd/")]
    assert len(paths) >= facts["due"] > 0
    assert not [path for path in paths if path.startswith("org/odd/case/")]
