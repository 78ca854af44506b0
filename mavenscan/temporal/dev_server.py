"""How to start Temporal's development server, for `make stack` and the tests."""

from pathlib import Path

# The server would otherwise ask temporal.io whether it is up to date.
ENVIRONMENT = {"TEMPORAL_VERSION_CHECK_DISABLED": "1"}


def arguments(port: int, database: Path | None, ui_port: int | None = None) -> list[str]:
    """For the `temporal` program. It listens on loopback only. Without a file, it forgets all."""
    return [
        *("server", "start-dev", "--ip=127.0.0.1", f"--port={port}"),
        *([f"--db-filename={database}"] if database else []),
        "--headless" if ui_port is None else f"--ui-port={ui_port}",
        "--dynamic-config-value=frontend.enableServerVersionCheck=false",
        # With one partition, a task never has to be forwarded to the worker that is waiting.
        "--dynamic-config-value=matching.numTaskqueueReadPartitions=1",
        "--dynamic-config-value=matching.numTaskqueueWritePartitions=1",
        "--log-level=error",
    ]
