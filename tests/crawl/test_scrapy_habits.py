"""What Scrapy's users expect keeps working."""

import json
import os

import psutil

from mavenscan.sample import generate
from tests.support.project import SCRIPTS
from tests.support.scans import asked, assert_ended, many, repository_of
from tests.support.waiting import wait_until

PIPELINE = """
from itemadapter import ItemAdapter
from scrapy.exceptions import DropItem

class Picky:
    def process_item(self, item):
        adapter = ItemAdapter(item)
        if adapter["artifact_id"] == "dropped":
            raise DropItem("not wanted")
        if adapter["artifact_id"] == "broken":
            raise RuntimeError("my own bug")
        adapter["versions"] = [v for v in adapter["versions"] if "rc" not in v["version"]]
        return item
"""


def test_a_feed_has_one_record_a_component(project, serve, tmp_path):
    repository, feed = generate(10, odd=True), tmp_path / "out.jsonl"
    assert_ended(project.crawl("deepscan", serve(repository), None, "-O", feed), 0)
    items = [json.loads(line) for line in feed.read_text().splitlines()]
    names = [(item["group_id"], item["artifact_id"]) for item in items]
    assert sorted(names) == sorted({gav[:2] for gav in repository.gavs()})
    backported = items[names.index(("org.odd", "backported"))]
    assert [version["version"] for version in backported["versions"]] == ["1.0", "1.0.1", "2.0"]
    assert backported["highest"] == "2.0"


def test_a_users_pipeline_can_drop_edit_and_fail(project, serve, tmp_path):
    names = ["kept:1.0", "kept:2.0-rc1", "dropped:1.0", "broken:1.0"]
    server = serve(repository_of(*(f"org.a:{name}" for name in names), "org.a.dropped:child:1.0"))
    (tmp_path / "mine.py").write_text(PIPELINE)
    project.env = {"PYTHONPATH": f"{tmp_path}{os.pathsep}{os.environ['PYTHONPATH']}"}
    settings = {"ITEM_PIPELINES": '{"mine.Picky": 300}'}

    assert project.crawl("deepscan", server, settings).code == 0

    assert project.gavs() == {("org.a", "kept", "1.0"), ("org.a.dropped", "child", "1.0")}
    assert "my own bug" in project.run("failed").stdout
    asked(server)
    assert_ended(project.crawl("deepscan", server, settings), 0)
    assert asked(server) == []


def test_closespider_and_a_setting_without_effect(project, serve):
    server = serve(many(100))
    settings = {"CLOSESPIDER_ITEMCOUNT": 5, "RETRY_TIMES": 9, "USER_AGENT": "Mozilla/5.0"}
    result = project.crawl("deepscan", server, settings)
    assert_ended(result, 0, "closespider_itemcount", "RETRY_TIMES has no effect")
    assert 5 <= project.status()["components"] < 20
    assert all(request.headers["User-Agent"].startswith("mavenscan/") for request in server.log)


def test_a_proxy_from_the_environment(project, serve):
    server = serve(many(1))
    proxy = serve(many(0))

    def forward(request):
        request.path = request.target.removeprefix(server.url)
        return server.answer(request)

    proxy.intercept = forward
    project.env = {"http_proxy": f"http://127.0.0.1:{proxy.port}"}
    assert_ended(project.crawl("deepscan", server), 0, "1 component")
    assert server.log == []


def test_the_shell_fetches_a_page_but_no_file(project, serve):
    server = serve(many(1))
    shell = project.spawn("scrapy", "shell", server.url, "-c", "response.css('a::text').getall()")
    assert_ended(shell.wait(), 0, "org/")
    local = project.spawn("scrapy", "shell", f"file://{__file__}", "-c", "response.text").wait()
    assert "Unsupported URL scheme" in local.output
    assert project.status()["repositories"] == []


def test_no_arguments_any_folder_the_default_database_and_no_open_port(project, serve, tmp_path):
    server = serve(many(1), delay=0.2)
    project.env = {
        "MAVENSCAN_DATABASE": "",
        "MAVENSCAN_REPOSITORY": server.url,
        "MAVENSCAN_REQUESTS_PER_MINUTE": 6000,
    }
    crawl = project.spawn("mavenscan", "crawl", "deepscan", cwd=tmp_path)
    wait_until(lambda: server.log, 60)
    assert not [c for c in psutil.Process(crawl.pid).net_connections() if c.status == "LISTEN"]
    assert_ended(crawl.wait(), 0, f"{os.environ['XDG_DATA_HOME']}/mavenscan/mavenscan.db")
    assert_ended(
        project.spawn("scrapy", "crawl", "deepscan").wait(), 0, "1 component", "0 requests"
    )


def test_a_terminal_gets_a_live_line(project, serve):
    server = serve(many(3))
    project.env = {"MAVENSCAN_REQUESTS_PER_MINUTE": 180}
    on_terminal = "import pty, sys; pty.spawn(sys.argv[1:])"
    command = [SCRIPTS / "mavenscan", "crawl", "deepscan", "-a", f"repo={server.url}"]
    screen = project.spawn("python", "-c", on_terminal, *command).wait().stdout
    assert screen.count("requests/min\r\x1b[K") >= 2
    assert "Finished" in screen
