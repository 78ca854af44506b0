"""The item pipelines of a visit: parse the component's metadata, then store the component.

A pipeline of the user's that runs between the two decides what the catalog gets: it can drop the
item, or take versions out of it. One that runs after both sees the component as it was stored.
Items that come from no visit, such as downloads, pass through both unchanged.
"""

from dataclasses import replace
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy.crawler import Crawler
from scrapy.exceptions import DropItem, NotConfigured

from mavenscan.crawl.endings import Stopped
from mavenscan.maven.coordinates import Coordinates, parent
from mavenscan.maven.version import sort_versions
from mavenscan.spiders.frontier import FrontierSpider
from mavenscan.times import iso
from mavenscan.visiting.meaning import interpret, parse_metadata_answer


class _VisitPipeline:
    def __init__(self, spider: FrontierSpider) -> None:
        self._spider = spider

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        if not isinstance(crawler.spider, FrontierSpider):
            raise NotConfigured
        return cls(crawler.spider)


class MetadataPipeline(_VisitPipeline):
    """Parses maven-metadata.xml, weighs it against the listing, and fills in the item."""

    def process_item(self, item: Any) -> Any:
        if (visit := self._spider.visit_in_pipelines) is None:
            return item
        metadata = parse_metadata_answer(visit.answers.metadata)
        visit.result = interpret(visit.claim, visit.answers, metadata)

        layout, adapter = visit.result.layout, ItemAdapter(item)
        if not (layout.has_versions or layout.is_version or visit.claim.is_component):
            raise DropItem("not a component, such as a group with plugins", log_level="DEBUG")
        if layout.is_version:
            named = Coordinates.at(parent(visit.claim.path))
            adapter.update(group_id=named.group_id, artifact_id=named.artifact_id)
        listed = layout.listed or {}
        adapter["versions"] = [
            {"version": name, "published_at": iso(listed.get(name))}
            for name in sort_versions({*(layout.declared or ()), *listed})
        ]
        adapter["updated_at"] = iso(layout.updated_at)
        return item


class StorePipeline(_VisitPipeline):
    """Commits the visit, and completes the item with what the catalog now holds."""

    async def process_item(self, item: Any) -> Any:
        if (visit := self._spider.visit_in_pipelines) is None:
            return item
        adapter, result = ItemAdapter(item), visit.interpreted()
        offered = {*(result.layout.declared or ()), *(result.layout.listed or ())}
        if removed := offered - {version["version"] for version in adapter["versions"]}:
            result = replace(result, removed=removed)
        try:
            recorded = await self._spider.runner.commit(visit, result)
        except Stopped:
            recorded = None
        # A version's directory adds to a component that has had its item.
        if recorded is None or (result.layout.is_version and not recorded.is_new):
            raise DropItem("nothing to report", log_level="DEBUG")
        adapter.update(
            versions=[
                {"version": name, "published_at": iso(version.published_at)}
                for name, version in recorded.versions.items()
            ],
            updated_at=iso(recorded.updated_at),
            new_versions=recorded.news,
            highest=recorded.highest,
            highest_stable=recorded.highest_stable,
            checked_at=iso(recorded.plan.checked_at),
            next_visit_at=iso(recorded.plan.next_visit_at),
        )
        return item
