"""Everything between a request and its answer.

A request goes down through these modules, and its answer comes back up:

- `fetcher`: what spiders call, one for each repository.
- `health`: decides whose fault a bad answer is. `checkup` and `listing_checkup` ask the
  `witnesses` for it.
- `sender`: passes the request through Scrapy's downloader, where `robots` has its say.
- `handler`: waits until the `gatekeeper` permits the request, and speaks HTTP.
"""
