"""The text of `crawl SPIDER --help`."""

import inspect
from collections.abc import Mapping

from scrapy import Spider

from mavenscan.crawl.arguments import COMMON


def spider_help(spider: type[Spider]) -> str:
    """What a spider does, and its arguments if it is one of mavenscan's."""
    lines = [f"{spider.name}: {inspect.cleandoc(spider.__doc__ or '')}"]
    if (options := getattr(spider, "options", None)) is not None:
        arguments = {**(options if isinstance(options, Mapping) else dict.fromkeys(options, ""))}
        arguments |= {name: text for name, text in COMMON.items() if name not in arguments}
        width = max(map(len, arguments))
        lines += ["", "Arguments, each given as -a NAME=VALUE:"]
        lines += [f"  {name:<{width}}  {text}" for name, text in arguments.items()]
    return "\n".join([*lines, "", "`crawl --help` lists Scrapy's own options, such as -s and -o."])
