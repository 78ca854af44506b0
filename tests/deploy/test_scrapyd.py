"""Deploy, list, schedule, cancel and resume, from the egg alone."""

import pkgutil
import zipfile

import pytest
from scrapy.utils.spider import iter_spider_classes

from mavenscan import spiders
from mavenscan.sample import generate
from mavenscan.sample.index import SampleIndex
from tests.deploy.scrapyd import Scrapyd
from tests.resilience.probes import Trap, catalog, pages, paths, visit_of
from tests.support import CHECKOUT, needs
from tests.support.project import QUICK_SETTINGS, wait_until

SPIDERS = sorted(
    spider.name
    for module in pkgutil.iter_modules(spiders.__path__, f"{spiders.__name__}.")
    for spider in iter_spider_classes(pkgutil.resolve_name(module.name))
)
COMPONENT = "com.thistledown.commons:burdock"


@pytest.fixture(scope="module")
def scrapyd(tmp_path_factory):
    needs.module("scrapyd")
    needs.module("scrapyd_client")
    with Scrapyd(tmp_path_factory.mktemp("scrapyd")) as scrapyd:
        yield scrapyd


def test_egg_has_every_spider_and_file(scrapyd):
    assert "deepscan" in SPIDERS
    assert sorted(scrapyd.get("listspiders")["spiders"]) == SPIDERS
    files = (path for path in (CHECKOUT / "mavenscan").rglob("*") if path.is_file())
    wanted = {path.relative_to(CHECKOUT).as_posix() for path in files if path.suffix != ".pyc"}
    with zipfile.ZipFile(next(scrapyd.folder.glob("eggs/mavenscan/*.egg"))) as egg:
        assert wanted <= set(egg.namelist())


@pytest.mark.parametrize("spider", SPIDERS)
def test_spider_is_scheduled_cancelled_and_resumed(scrapyd, spider, serve, database, tmp_path):
    server = serve(generate(6))
    SampleIndex(server.repository).publish()
    settings = QUICK_SETTINGS | {"MAVENSCAN_DATABASE": database, "JOBDIR": tmp_path / "job"}
    arguments = {
        "toplevel": {},
        "expand": {"path": "com.thistledown"},
        "update": {"path": COMPONENT},
        "poms": {"select": COMPONENT},
        "binaries": {"select": f"{COMPONENT}:*", "dest": tmp_path / "jars"},
    }.get(spider, {"path": "com"})

    trap = Trap(server, after={"deepscan": 8, "watch": 8, "binaries": 6, "poms": 5}.get(spider, 1))
    job = scrapyd.schedule(spider, settings, repo=server.url, **arguments)
    trap.wait()
    scrapyd.cancel(job)
    log = scrapyd.log_when_finished(job)
    assert "Paused." in log
    assert "Traceback" not in log
    trap.open()

    finished, before = paths(database, "visited_at IS NOT NULL"), len(server.log)
    job = scrapyd.schedule(spider, settings)
    if spider == "watch":
        wait_until(lambda: not paths(database, "visited_at IS NULL"), 120)
        scrapyd.cancel(job)
    log = scrapyd.log_when_finished(job)
    assert "Resuming the job" in log
    assert ("Paused." if spider == "watch" else "Finished.") in log
    assert "Traceback" not in log

    resumed = server.log[before:]
    assert trap.held[0] in {request.path for request in resumed}
    assert finished.isdisjoint(map(visit_of, pages(resumed)))
    gavs = server.repository.gavs()
    if arguments.get("path") == "com":
        assert catalog(database).keys() == {gav for gav in gavs if gav[0].startswith("com.")}
    if spider == "binaries":
        jars = {jar.name for jar in (tmp_path / "jars").rglob("*.jar")}
        assert jars == {f"burdock-{version}.jar" for _, name, version in gavs if name == "burdock"}
