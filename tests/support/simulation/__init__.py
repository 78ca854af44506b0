"""Runs real crawls in this process, on a virtual clock and without sockets.

Only time and aiohttp's session are replaced. The spiders, Scrapy, the download handler, the gate,
the health checks and the store are the real ones. An hour's pause takes a fraction of a second.
"""

from tests.support.simulation.project import Crawl, SimulatedProject

__all__ = ["Crawl", "SimulatedProject"]
