"""Chromium, and a dashboard in a thread of this process for it to visit."""

import socket
import threading
from contextlib import ExitStack, contextmanager

import uvicorn

from mavenscan.config import Config
from mavenscan.web.app import create_app
from tests.support import needs

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
PHONE = {"width": 360, "height": 740}
FITS = "document.documentElement.scrollWidth <= innerWidth"


@contextmanager
def chromium():
    """Playwright keeps an event loop running in this thread, so leave this before other tests."""
    program = needs.program("chromium")
    with needs.module("playwright.sync_api").sync_playwright() as driver, ExitStack() as stack:
        browser = driver.chromium.launch(executable_path=program, args=QUIET)
        stack.callback(browser.close)
        yield browser


@contextmanager
def dashboard(database, token=None):
    """Yields its address."""
    app = create_app(Config.load({"MAVENSCAN_DATABASE": str(database)}), token)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        thread = threading.Thread(target=server.run, args=[[listener]])
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread.start()
        try:
            yield address
        finally:
            server.should_exit = True
            thread.join()
