"""Stands in for aiohttp's session, and lets sample servers answer without a socket."""

import asyncio
import errno
import time
from collections import deque
from contextlib import asynccontextmanager
from email.message import Message
from types import SimpleNamespace

import aiohttp

from mavenscan.sample import SampleServer


class SimulatedServer(SampleServer):
    """A sample server that listens on no port. It can still be stopped and started."""

    is_up = True

    def start(self):
        self.is_up = True

    def stop(self):
        self.is_up = False


class Network:
    def __init__(self):
        self.servers = {}
        # The seconds that an answer takes. A function, so that they can vary.
        self.latency = lambda: 0.01
        # Called with the URL as a request leaves, and with the `Reply` as its headers arrive.
        self.on_send = self.on_reply = lambda _: None

    def add(self, repository, *arguments, **options):
        port = 1 + len(self.servers)
        self.servers[port] = SimulatedServer(repository, *arguments, port=port, **options)
        return self.servers[port]

    def session(self, *_, **__):
        return _Session(self)


class _Session:
    def __init__(self, network):
        self._network = network

    async def close(self):
        pass

    @asynccontextmanager
    async def request(self, method, url, *, headers, timeout, **_):
        network = self._network
        assert url.host == "127.0.0.1", f"a request to {url}"
        network.on_send(url)
        server = network.servers.get(url.port)
        if server is None or not server.is_up:
            address = SimpleNamespace(host=url.host, port=url.port, ssl=False)
            raise aiohttp.ClientConnectorError(address, OSError(errno.ECONNREFUSED, "refused"))
        sent = Message()
        for name, value in headers.items():
            sent[name] = value
        reply = server.respond(time.time(), url.raw_path_qs, sent)
        await asyncio.sleep(network.latency())
        if reply.drop:
            raise aiohttp.ServerDisconnectedError
        if reply.is_silent:
            await _time_out(timeout)
        network.on_reply(reply)
        yield _Response(reply, method, timeout)


class _Response:
    """As much of aiohttp's response, and of its `content`, as the download handler uses."""

    def __init__(self, reply, method, timeout):
        self._reply, self._timeout = reply, timeout
        body = reply.body if isinstance(reply.body, bytes) else b"".join(reply.body)
        headers = dict(reply.headers)
        if isinstance(reply.body, bytes) and not reply.unsized and reply.status != 304:
            headers.setdefault("Content-Length", str(len(body)))
        elif not reply.unsized and reply.status != 304 and "Content-Length" not in headers:
            headers["Transfer-Encoding"] = "chunked"
        self.status, self.content = reply.status, self
        self.raw_headers = [
            (name.encode(), text.encode("latin-1")) for name, text in headers.items()
        ]
        self.content_length = int(text) if (text := headers.get("Content-Length")) else None
        sent = b"" if method == "HEAD" else body[: reply.cut]
        self._is_cut = method != "HEAD" and len(sent) < (self.content_length or len(body))
        self._pieces = deque(sent[at : at + 2**16] for at in range(0, len(sent), 2**16))

    async def readany(self):
        if self._pieces:
            return self._pieces.popleft()
        if self._reply.stall:
            await _time_out(self._timeout)
        if self._is_cut and not self._reply.unsized:
            raise aiohttp.ClientPayloadError("the response is not complete")
        return b""

    async def iter_any(self):
        while piece := await self.readany():
            yield piece


async def _time_out(timeout):
    await asyncio.sleep(timeout.sock_read)
    raise TimeoutError
