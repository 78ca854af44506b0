"""`scrapy fetch`, which is for spiders with callbacks."""

import argparse

from scrapy.commands import fetch

from mavenscan.commands.callbacks import refuse_own_spider


class Command(fetch.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        refuse_own_spider(self, opts.spider)
        super().run(args, opts)
