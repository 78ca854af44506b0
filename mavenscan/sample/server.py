"""Serves a sample repository on loopback, as one of several kinds of server would."""

import ssl
import time
import zlib
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from email.message import Message
from email.utils import formatdate
from typing import Literal, Self, get_args
from urllib.parse import quote, unquote

from mavenscan.sample import pages
from mavenscan.sample.listener import Listener
from mavenscan.sample.messages import HTML, NOT_FOUND, Reply, Request, conditional, gzipped
from mavenscan.sample.model import File, split
from mavenscan.sample.repository import SampleRepository

Dialect = Literal[
    "central", "nginx", "nexus3", "clojars", "gradle", "google", "s3", "jitpack", "none"
]

NEXUS_BROWSE = "/service/rest/repository/browse/sample/"
S3_DENIED = Reply(
    403, b"<Error><Code>AccessDenied</Code></Error>", {"Content-Type": "application/xml"}
)


@dataclass(eq=False)
class SampleServer:
    """A context manager. All but `port` and `tls` can be changed while it runs."""

    repository: SampleRepository
    dialect: Dialect = "central"
    _: KW_ONLY
    delay: float = 0  # Seconds before each reply.
    robots: str | None = None
    intercept: Callable[[Request], Reply | None] | None = None  # None from it: answer as usual.
    etag: bool = True
    last_modified: bool = True
    gzip: bool = False  # Compress the usual replies, even for a client that did not ask for it.
    most_rows: int = 10_000  # Where "nexus3" ends a listing.
    upstream: str | None = None  # The repository to which "gradle" redirects for what it lacks.
    port: int = 0
    tls: ssl.SSLContext | None = None
    log: list[Request] = field(default_factory=list, init=False, repr=False)
    _listener: Listener | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.dialect not in get_args(Dialect):
            raise ValueError(f"the dialect {self.dialect!r} is not one of {get_args(Dialect)}")

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    @property
    def url(self) -> str:
        return f"{'https' if self.tls else 'http'}://127.0.0.1:{self.port}{self._root}"

    @property
    def clients(self) -> set[str]:
        """The addresses that have connected since the last `start`."""
        return self._listener.clients if self._listener else set()

    def start(self) -> None:
        """Listen, on the same port as before a `stop`."""
        if not self._listener:
            self._listener = Listener(self.port, self.respond, self.tls)
            self.port = self._listener.server_address[1]

    def stop(self) -> None:
        """Refuse new connections and close the open ones."""
        if self._listener:
            self._listener.close()
            self._listener = None

    def answer(self, request: Request) -> Reply:
        """The usual reply, which an `intercept` can ask for and then spoil."""
        path = request.path
        if path == "/robots.txt" and self.robots is not None:
            return Reply(200, self.robots.encode(), {"Content-Type": "text/plain"})
        with self.repository.lock:
            if not path or path.endswith("/"):
                return self._directory(request)
            if file := self.repository.file(path) or self._google_index(path):
                return self._file(request, file)
            if self.dialect in ("central", "nginx") and self.repository.entries(f"{path}/"):
                return Reply(301, headers={"Location": f"{self.url}{quote(path)}/"})
            return self._missing(path)

    def respond(self, arrived_at: float, target: str, headers: Message) -> Reply:
        """Log a request and choose its reply. This needs no socket, so a simulation can call it."""
        path = unquote(target.partition("?")[0])
        is_browsing = self.dialect == "nexus3" and path.startswith(NEXUS_BROWSE)
        path = path.removeprefix(NEXUS_BROWSE if is_browsing else self._root)
        request = Request(arrived_at, path, target, headers)
        self.log.append(request)
        intercept = self.intercept
        reply = intercept(request) if intercept else None
        if reply is None:
            reply = self.answer(request)
            if self.gzip and not path.endswith(".gz"):
                reply = gzipped(reply)
        if not reply.is_silent:
            request.status = reply.status
        if self.delay:
            time.sleep(self.delay)
        return reply

    @property
    def _root(self) -> str:
        return "/repository/sample/" if self.dialect == "nexus3" else "/maven2/"

    def _missing(self, path: str) -> Reply:
        """How this kind of server says that it has no such file or directory."""
        is_inside = not path.startswith("/")
        match self.dialect:
            case "s3":
                return S3_DENIED
            case "jitpack" if is_inside:
                # It takes a component that it does not know for a private one.
                if not any(path.startswith(known) for known in self.repository.components):
                    return Reply(401, b"Repo not found or no token provided")
            case "gradle" if is_inside and self.upstream:
                return Reply(303, headers={"Location": self.upstream + quote(path)})
        return NOT_FOUND

    def _directory(self, request: Request) -> Reply:
        path = request.path
        entries = self.repository.entries(path)
        if entries is None:
            return self._missing(path)
        match self.dialect:
            case "central":  # The only one whose listings have a validator.
                headers = HTML | self._dated(self.repository.modified_at(path))
                return conditional(request, pages.central(path, entries).encode(), headers)
            case "nginx":
                return Reply(200, pages.nginx(self._root + path, entries).encode(), HTML)
            case "nexus3" if request.target.startswith(NEXUS_BROWSE):
                page = pages.nexus3(path, entries, self.url, self.most_rows)
                return Reply(200, page.encode(), HTML)
            case "nexus3" if not path:
                return Reply(200, pages.nexus3_notice(NEXUS_BROWSE).encode(), HTML)
            case "clojars":
                return Reply(200, pages.clojars(path, entries).encode(), HTML)
            case "gradle":
                return Reply(200, pages.gradle_portal(entries).encode(), HTML)
            case "jitpack" if not path:
                return Reply(200, pages.jitpack_home().encode(), HTML)
        return self._missing(path)

    def _file(self, request: Request, file: File) -> Reply:
        kind = "text/xml" if request.path.endswith((".xml", ".pom")) else "application/octet-stream"
        headers = {"Content-Type": kind, "Accept-Ranges": "bytes"} | self._dated(file.modified_at)
        if self.etag:
            headers["ETag"] = f'"{zlib.crc32(file.body):08x}-{len(file.body):x}"'
        return conditional(request, file.body, headers)

    def _google_index(self, path: str) -> File | None:
        if self.dialect != "google":
            return None
        directory, name = split(path)
        components = self.repository.components
        if path == "master-index.xml":
            text = pages.master_index(list(components.values()))
        elif name == "group-index.xml":
            paths = (directory + entry.name for entry in self.repository.entries(directory) or ())
            members = [components[each] for each in paths if each in components]
            if not members:
                return None
            text = pages.group_index(members[0].group, members)
        else:
            return None
        return File(text.encode(), self.repository.modified_at(directory))

    def _dated(self, at: int) -> dict[str, str]:
        return {"Last-Modified": formatdate(at, usegmt=True)} if self.last_modified else {}
