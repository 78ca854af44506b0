"""The project's settings. `-s` overrides them, and the environment overrides MAVENSCAN_*."""

from mavenscan import __version__

# mavenscan's own, which docs/settings.md explains. None stands for a default that depends on the
# user or on the repository.

MAVENSCAN_DATABASE = None
MAVENSCAN_REPOSITORY = None
MAVENSCAN_CONTACT = None
MAVENSCAN_CA_FILE = None

MAVENSCAN_PROFILE = "default"
MAVENSCAN_REQUESTS_PER_MINUTE = None
MAVENSCAN_REQUESTS_PER_DAY = None
MAVENSCAN_LISTINGS_PER_DAY = None
MAVENSCAN_PAUSE_SECONDS = 60
MAVENSCAN_RETRY_SECONDS = 30

MAVENSCAN_POLICY = "planner"
MAVENSCAN_CHECKS_PER_YEAR = 12
MAVENSCAN_TOPLEVEL_DAYS = 90
MAVENSCAN_EXPAND_DAYS = 30
MAVENSCAN_DEEPSCAN_DAYS = 30
MAVENSCAN_RELIST_DAYS = 180
MAVENSCAN_SHARES = "toplevel=5,expand=10,deepscan=25,update=60"

MAVENSCAN_BATCH_SIZE = 8
MAVENSCAN_LEASE_SECONDS = 60

# Scrapy's.

BOT_NAME = "mavenscan"
SPIDER_MODULES = ["mavenscan.spiders"]
NEWSPIDER_MODULE = "mavenscan.spiders"
# The project's `crawl` command gives the exit codes and the last lines.
COMMANDS_MODULE = "mavenscan.commands"

# A crawl adds the contact.
USER_AGENT = f"mavenscan/{__version__}"
ROBOTSTXT_OBEY = True
# The gate sets the rate. AutoThrottle lowers it for a server that slows down.
AUTOTHROTTLE_ENABLED = True
AUTOTHROTTLE_TARGET_CONCURRENCY = 4.0
# Also the number of visits in flight, and so the most that a crash can cost.
CONCURRENT_REQUESTS = 4
# For silence, not for the whole download: a large file may take hours.
DOWNLOAD_TIMEOUT = 60
REDIRECT_MAX_TIMES = 5

# Both of these open a port that runs code.
TELNETCONSOLE_ENABLED = False
REMOTE_CONTROL_ENABLED = False
DOWNLOAD_VERIFY_CERTIFICATES = True
# Pages are held in memory. Jars and the published index stream to disk, past this limit.
DOWNLOAD_MAXSIZE = 32 * 1024 * 1024
# A repository needs neither, and a block page may try both.
COOKIES_ENABLED = False
METAREFRESH_ENABLED = False

LOG_LEVEL = "INFO"
# A crawl reports its own progress and result, in the catalog's terms.
LOGSTATS_INTERVAL = 0
STATS_DUMP = False
FEED_EXPORT_ENCODING = "utf-8"

# The frontier is the queue and knows what was visited. Scrapy's files in JOBDIR would tear.
SCHEDULER = "mavenscan.scheduler.MemoryScheduler"

DOWNLOAD_HANDLERS = {
    "http": "mavenscan.fetch.handler.GatedDownloadHandler",
    "https": "mavenscan.fetch.handler.GatedDownloadHandler",
    "data": None,
    "file": None,
    "ftp": None,
    "s3": None,
}
DOWNLOADER_MIDDLEWARES = {
    "scrapy.downloadermiddlewares.offsite.OffsiteMiddleware": None,
    "scrapy.downloadermiddlewares.robotstxt.RobotsTxtMiddleware": None,
    "scrapy.downloadermiddlewares.httpauth.HttpAuthMiddleware": None,
    "scrapy.downloadermiddlewares.retry.RetryMiddleware": None,
    "scrapy.downloadermiddlewares.redirect.RedirectMiddleware": None,
    # A cached page would pass for a fresh read.
    "scrapy.downloadermiddlewares.httpcache.HttpCacheMiddleware": None,
    "mavenscan.middlewares.robots.RobotsMiddleware": 100,
    "mavenscan.middlewares.credentials.CredentialsMiddleware": 300,
    "mavenscan.middlewares.health.HealthMiddleware": 550,
    "mavenscan.middlewares.redirects.RedirectMiddleware": 600,
}
ITEM_PIPELINES = {
    "mavenscan.pipelines.MetadataPipeline": 100,
    "mavenscan.pipelines.StorePipeline": 800,
}
EXTENSIONS = {
    "scrapy.extensions.spiderstate.SpiderState": None,
    "scrapy.extensions.throttle.AutoThrottle": None,
    "mavenscan.extensions.throttle.AutoThrottle": 0,
    "mavenscan.extensions.progress.Progress": 0,
}
