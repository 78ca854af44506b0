"""Everything that mavenscan uses of Scrapy beyond its documented interface.

When an upgrade of Scrapy breaks one of these, the test's name says what, and where it is used.
"""

import inspect
import re
from types import SimpleNamespace

import pytest
from scrapy.commands import BaseRunSpiderCommand
from scrapy.core.downloader import Downloader
from scrapy.core.scraper import Scraper
from scrapy.extensions.feedexport import FeedExporter, FeedSlot
from scrapy.extensions.throttle import AutoThrottle
from scrapy.settings import BaseSettings

from tests.support import CHECKOUT


@pytest.mark.parametrize(
    ("owner", "method", "parameters"),
    [
        pytest.param(AutoThrottle, "_start_delay", [], id="extensions.throttle-start"),
        pytest.param(
            AutoThrottle,
            "_adjust_delay",
            ["slot", "latency", "response"],
            id="extensions.throttle-adjust",
        ),
        pytest.param(BaseRunSpiderCommand, "_create_crawler", ["spidercls"], id="commands.crawl"),
        pytest.param(Scraper, "start_itemproc_async", ["item", "response"], id="spiders.base"),
        pytest.param(
            BaseSettings, "get_component_priority_dict_with_base", ["name"], id="crawl.components"
        ),
    ],
)
def test_a_method_keeps_its_signature(owner, method, parameters):
    assert list(inspect.signature(getattr(owner, method)).parameters) == ["self", *parameters]


def test_without_a_limit_a_busy_downloader_does_not_look_like_a_closing_engine():
    """`Run.is_interrupted` rests on this."""
    assert not Downloader.needs_backout(SimpleNamespace(total_concurrency=0, active=range(1000)))


def test_a_feeds_file_can_be_reached():
    """Downloads flush the feeds before they record a delivery."""
    assert re.search(r"self\.slots\b", inspect.getsource(FeedExporter.__init__))
    assert re.search(r"self\.file\b", inspect.getsource(FeedSlot.__init__))


def test_the_source_reads_no_private_attribute_of_the_engine():
    private = re.compile(r"\b(crawler|engine|downloader|scraper)\._[a-z]")
    files = (CHECKOUT / "mavenscan").rglob("*.py")
    assert [file.name for file in files if private.search(file.read_text())] == []
