"""The sockets under the sample server: HTTP/1.1, a thread a connection, and faults on the wire."""

import socket
import ssl
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from email.message import Message
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any

from mavenscan.sample.messages import Reply

Responder = Callable[[float, str, Message], Reply]  # Takes the arrival time, target and headers.


class Listener(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, port: int, respond: Responder, tls: ssl.SSLContext | None) -> None:
        super().__init__(("127.0.0.1", port), Connection)
        self.respond = respond
        self.closed = threading.Event()
        self.clients: set[str] = set()
        self._tls = tls
        self._connections: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()
        self.closed.set()
        for connection in self._connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def get_request(self) -> tuple[socket.socket, Any]:
        connection, address = super().get_request()
        self.clients.add(address[0])
        if self._tls:  # The handshake waits for the connection's own thread.
            connection = self._tls.wrap_socket(
                connection, server_side=True, do_handshake_on_connect=False
            )
        self._connections.add(connection)
        return connection, address

    def close_request(self, request: Any) -> None:
        self._connections.discard(request)
        super().close_request(request)


class Connection(BaseHTTPRequestHandler):
    server: Listener
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        # Clients get killed, and refuse certificates.
        with suppress(ConnectionError, ssl.SSLError):
            super().handle()

    def do_GET(self) -> None:
        reply = self.server.respond(time.time(), self.path, self.headers)
        if not reply.is_silent:
            self._send(reply)
        if reply.stall:
            self.server.closed.wait()
        if reply.is_silent or reply.unsized or reply.cut is not None:
            self.close_connection = True

    do_HEAD = do_GET

    def _send(self, reply: Reply) -> None:
        headers = dict(reply.headers)
        has_length = reply.status != 304 and not reply.unsized
        if reply.unsized:
            headers["Connection"] = "close"
        if has_length and isinstance(reply.body, bytes):
            headers.setdefault("Content-Length", str(len(reply.body)))
        is_chunked = has_length and "Content-Length" not in headers
        if is_chunked:
            headers["Transfer-Encoding"] = "chunked"
        self.send_response_only(reply.status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        sent = 0
        for whole in [reply.body] if isinstance(reply.body, bytes) else reply.body:
            piece = whole if reply.cut is None else whole[: reply.cut - sent]
            if piece:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(piece), piece) if is_chunked else piece)
            sent += len(piece)
            if sent == reply.cut:
                return
        if is_chunked:
            self.wfile.write(b"0\r\n\r\n")
