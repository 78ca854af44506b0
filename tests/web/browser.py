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
    # Whatever else Chromium wants to ask its makers, it cannot find them.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# Without spare processes, and with one document for a tab, Chromium takes a third less CPU.
# This list replaces Playwright's own, so from its third line it repeats what matters of that.
UNUSED_FEATURES = [
    *("RenderDocument", "ProactivelySwapBrowsingInstance", "SpareRendererForSitePerProcess"),
    *("BackForwardCache", "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "InitialWebUI"),
    *("AvoidUnnecessaryBeforeUnloadCheckSync", "PaintHolding", "HttpsUpgrades", "Translate"),
    *("MediaRouter", "DialMediaRouteProvider", "OptimizationHints", "LensOverlay"),
    *("NetworkTimeServiceQuerying", "PreconnectToSearch", "AimEnabled"),
    *("SkipListAccountsWithoutGaiaCookies", "HttpsFirstBalancedModeAutoEnable"),
]
LIGHT = ["--disable-site-isolation-trials", f"--disable-features={','.join(UNUSED_FEATURES)}"]
PHONE = {"width": 360, "height": 740}
FITS = "document.documentElement.scrollWidth <= innerWidth"


@contextmanager
def chromium():
    """Playwright keeps an event loop running in this thread, so leave this before other tests."""
    program = needs.program("chromium")
    with needs.module("playwright.sync_api").sync_playwright() as driver, ExitStack() as stack:
        browser = driver.chromium.launch(executable_path=program, args=QUIET + LIGHT)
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
