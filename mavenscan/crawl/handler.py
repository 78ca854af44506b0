"""The download handler under the path that release 1.0 gave it, which users' settings may name."""

from mavenscan.fetch.handler import GatedDownloadHandler

__all__ = ["GatedDownloadHandler"]
