"""`scrapy parse`, which is for spiders with callbacks."""

import argparse

from scrapy.commands import parse
from scrapy.exceptions import UsageError

from mavenscan.commands.callbacks import refuse_own_spider


class Command(parse.Command):
    def run(self, args: list[str], opts: argparse.Namespace) -> None:
        refuse_own_spider(self, opts.spider)
        super().run(args, opts)
        if not self.spidercls:
            raise UsageError(
                "parse needs a spider of your own, named with --spider: mavenscan's have no "
                "callbacks. To look at a page: scrapy shell URL.",
                print_help=False,
            )
