"""A real Temporal server on loopback, and a blocking client for it. Benchmarks use it too."""

import asyncio
import os
import signal
import tempfile
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

from temporalio.api.workflowservice.v1 import RegisterNamespaceRequest
from temporalio.client import Client

from mavenscan.temporal import client as api
from mavenscan.temporal import dev_server
from mavenscan.temporal.contracts import Scan, scanner_id
from tests.support import CHECKOUT
from tests.support.project import QUICK_SETTINGS, Process
from tests.support.waiting import free_port, wait_until

# Generous, for a machine that runs other tests at the same time.
TIMEOUT = 150


class Cluster:
    """A context manager. Unless it is `in_memory`, its state outlasts `kill` and `start`."""

    def __init__(self, program="temporal", in_memory=False):
        self._in_memory = in_memory
        self._program, self._port = program, free_port()
        self.address = f"127.0.0.1:{self._port}"
        self.namespace = "default"

    def __enter__(self):
        self._folder = tempfile.TemporaryDirectory(prefix="mavenscan-temporal-")
        self._runner = asyncio.Runner()
        self.wait = self._runner.run
        self.start()
        return self

    def __exit__(self, *exception):
        self._server.close()
        self._runner.close()
        self._folder.cleanup()

    def start(self):
        file = None if self._in_memory else Path(self._folder.name, "temporal.db")
        arguments = dev_server.arguments(self._port, file)
        self._server = Process([self._program, *arguments], env=os.environ | dev_server.ENVIRONMENT)
        wait_until(lambda: "Server:" in self._server.stdout, TIMEOUT)
        self.client = self.wait(Client.connect(self.address, namespace=self.namespace))

    def use_new_namespace(self):
        """From now on, no earlier workflow or worker is seen."""
        self.namespace = uuid4().hex
        request = RegisterNamespaceRequest(
            namespace=self.namespace, workflow_execution_retention_period=timedelta(days=1)
        )
        self.wait(self.client.workflow_service.register_namespace(request))
        self.client = Client(self.client.service_client, namespace=self.namespace)

    @property
    def env(self):
        """What points a command at this server."""
        return {"TEMPORAL_ADDRESS": self.address, "TEMPORAL_NAMESPACE": self.namespace}

    def kill(self):
        self._server.close()

    def worker(self, project, *options, cwd=CHECKOUT, **settings):
        """Start `mavenscan temporal worker`, and point the project's commands at this server."""
        project.env = QUICK_SETTINGS | project.env | self.env | settings
        return project.spawn("mavenscan", "temporal", "worker", *options, cwd=cwd)

    def scan(self, server, **options):
        assert self.wait(api.start_scan(self.client, Scan(server.url, **options)))
        return self.client.get_workflow_handle(scanner_id(server.url))

    def status(self, server):
        return self.wait(api.status(self.client, server.url))

    def result(self, handle, timeout=TIMEOUT):
        return self.wait(asyncio.wait_for(handle.result(), timeout))

    def state(self, workflow_id):
        return self.wait(self.client.get_workflow_handle(workflow_id).describe()).status.name

    def events(self, workflow_id):
        return self.wait(self.client.get_workflow_handle(workflow_id).fetch_history()).events

    def running(self):
        async def ids():
            return [each.id async for each in api.workflows(self.client, closed_too=False)]

        return self.wait(ids())


def stop(worker):
    """End a worker as an operator would, and with it the crawls that it has started."""
    worker.signal(signal.SIGTERM)
    return worker.wait()
