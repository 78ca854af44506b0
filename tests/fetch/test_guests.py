"""Spiders that are not mavenscan's pass the same gate. Here they run as real commands."""

from mavenscan.sample import Reply, habits
from tests.support.scans import assert_ended, many

SPIDER = """
import scrapy

class Pages(scrapy.Spider):
    name = "pages"

    async def start(self):
        for number in range(20):
            yield scrapy.Request("{url}org/acme/lib%d/" % number)

    def parse(self, response):
        yield {{"url": response.url}}
"""


def test_a_429_to_a_users_spider_stops_it_and_every_other_command(project, serve, tmp_path):
    limited = habits.block(Reply(429, headers={"Retry-After": "7200"}), "listings")
    server = serve(many(20), intercept=limited)
    (tmp_path / "pages.py").write_text(SPIDER.format(url=server.url))
    project.env = {"MAVENSCAN_REQUESTS_PER_MINUTE": 120}
    quick = ("-s", "AUTOTHROTTLE_ENABLED=0")

    for command in (
        ("runspider", tmp_path / "pages.py"),
        ("fetch", server.url),
        ("shell", server.url, "-c", "response"),
    ):
        result = project.spawn("scrapy", *command, *quick).wait()
        assert "Try again after" in result.output, result.output
        assert "Traceback" not in result.output, result.output
    assert_ended(project.crawl("deepscan", server), 3, "429")
    assert [request.status for request in server.log] == [404, 429]


def test_the_shell_and_fetch_count_against_the_allowance(project, serve):
    server = serve(many(1))
    project.env = {"MAVENSCAN_REQUESTS_PER_DAY": 4, "MAVENSCAN_REQUESTS_PER_MINUTE": 0}
    quick = ("-s", "AUTOTHROTTLE_ENABLED=0")

    shell = project.spawn("scrapy", "shell", server.url, "-c", "response.status", *quick).wait()
    assert shell.stdout.strip() == "200", shell.output
    assert 'href="org/"' in project.spawn("scrapy", "fetch", server.url, *quick).wait().stdout

    assert_ended(project.crawl("deepscan", server), 0, "allowance of 4")
    assert len(server.log) == 4
    assert len(project.status()["repositories"]) == 1


def test_requests_leave_from_the_bind_address(project, serve):
    server = serve(many(1))
    assert_ended(project.crawl("toplevel", server, {"DOWNLOAD_BIND_ADDRESS": "127.0.0.7"}), 0)
    assert server.clients == {"127.0.0.7"}
