"""A webhook and a Kafka cluster on loopback, both of which can be taken down."""

import base64
import ctypes
import json
import subprocess
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET = "whsec_" + base64.b64encode(b"a secret for the tests, 32 bytes").decode()
TOPIC = "releases"


@dataclass(frozen=True)
class Call:
    path: str
    headers: dict
    body: bytes
    status: int | None

    @property
    def event(self):
        return json.loads(self.body)


class Webhook:
    """A context manager. It answers with `status` and `headers`, or with None not at all."""

    def __init__(self):
        self.status, self.headers = 204, {}
        self.calls = []
        self.port = 0
        self._server = None
        self._ending = threading.Event()

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/hook"

    @property
    def events(self):
        """Those that it has accepted."""
        return [call.event for call in list(self.calls) if 200 <= (call.status or 0) < 300]

    def start(self):
        hook = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                status, length = hook.status, int(self.headers["Content-Length"])
                if len(body := self.rfile.read(length)) < length:
                    return  # The caller was killed.
                headers = {name.lower(): value for name, value in self.headers.items()}
                hook.calls.append(Call(self.path, headers, body, status))
                if status is None:
                    hook._ending.wait()
                    return
                self.send_response(status)
                for name, value in {"Content-Length": "0", **hook.headers}.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        if not self._server:
            self._server = ThreadingHTTPServer(("127.0.0.1", self.port), Handler)
            self._server.handle_error = lambda *_: None
            self.port = self._server.server_address[1]
            threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        """Refuse connections until `start`."""
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            self._server = None

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *exception):
        self._ending.set()
        self.stop()


class Kafka:
    """librdkafka's mock cluster. Only its C interface can take a broker down."""

    def __init__(self, partitions=4):
        from confluent_kafka import cimpl

        self.partitions = partitions
        self._library = ctypes.CDLL(cimpl.__file__)

    def __enter__(self):
        errors, settings = ctypes.create_string_buffer(512), self._pointer("conf_new")
        self._library.rd_kafka_conf_set(settings, b"log_level", b"0", errors, 512)
        self._host = self._pointer("new", 0, settings, errors, 512)
        self._cluster = self._pointer("mock_cluster_new", self._host, 1)
        self._library.rd_kafka_mock_topic_create(self._cluster, TOPIC.encode(), self.partitions, 1)
        brokers = self._pointer("mock_cluster_bootstraps", self._cluster)
        self.brokers = ctypes.string_at(brokers).decode()
        self.address = f"{self.brokers}/{TOPIC}"
        return self

    def __exit__(self, *exception):
        self._library.rd_kafka_mock_cluster_destroy(self._cluster)
        self._library.rd_kafka_destroy(self._host)

    def stop(self):
        self._library.rd_kafka_mock_broker_set_down(self._cluster, 1)

    def start(self):
        self._library.rd_kafka_mock_broker_set_up(self._cluster, 1)

    def read_with_kcat(self, program="kcat"):
        """Every message as kcat's JSON: `key`, `payload`, `headers` and `partition`."""
        command = [program, "-C", "-b", self.brokers, "-t", TOPIC, "-e", "-q", "-J"]
        command += ["-X", "fetch.wait.max.ms=10"]
        done = subprocess.run(command, capture_output=True, text=True, check=True, timeout=60)
        return [json.loads(line) for line in done.stdout.splitlines()]

    def count(self):
        """How many messages it has taken. It keeps only the last 5 MB of each partition."""
        from confluent_kafka import Consumer, TopicPartition

        consumer = Consumer({"bootstrap.servers": self.brokers, "group.id": "count"})
        try:
            parts = (TopicPartition(TOPIC, number) for number in range(self.partitions))
            return sum(consumer.get_watermark_offsets(part, timeout=10)[1] for part in parts)
        finally:
            consumer.close()

    def _pointer(self, name, *arguments):
        function = getattr(self._library, f"rd_kafka_{name}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))
