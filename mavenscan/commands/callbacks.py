"""Explains why Scrapy's commands that call a spider's callbacks cannot use mavenscan's spiders."""

from scrapy.commands import ScrapyCommand
from scrapy.exceptions import UsageError


def refuse_own_spider(command: ScrapyCommand, name: str | None) -> None:
    # Imported here, since Scrapy loads every command's module at each start.
    from mavenscan.spiders.base import MavenSpider

    assert command.crawler_process is not None
    loader = command.crawler_process.spider_loader
    if name and name in loader.list() and issubclass(loader.load(name), MavenSpider):
        raise UsageError(
            f"{name} takes its work from the database and has no callbacks, so this command "
            f"cannot use it. To try it on one URL: scrapy crawl {name} -a path=URL -o -:jsonl. "
            "To look at a page: scrapy shell URL.",
            print_help=False,
        )
