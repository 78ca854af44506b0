"""Without the extra, without a server, and the Compose file."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from click.testing import CliRunner

from mavenscan.cli import main
from tests.support import CHECKOUT, needs
from tests.support.waiting import free_port

WITHOUT_THE_EXTRA = """
import sys
sys.modules["temporalio"] = None
from mavenscan.cli import main
main(["temporal", "--help"], standalone_mode=False)
main(["temporal", "worker"])
"""


def test_without_the_extra_there_is_help_and_the_way_to_install_it(project):
    result = project.spawn("python", "-c", WITHOUT_THE_EXTRA).wait()
    assert "terminate" in result.stdout
    assert (result.code, "-m pip install temporalio" in result.stderr) == (2, True)


@pytest.mark.parametrize("command", ["worker", "status"])
def test_an_unreachable_server_gets_one_line(command):
    needs.module("temporalio")
    address = f"127.0.0.1:{free_port()}"
    result = CliRunner().invoke(main, ["temporal", command, "--address", address])
    [line] = result.output.splitlines()
    assert (result.exit_code, f"No Temporal server answers at {address}." in line) == (4, True)


def test_the_compose_file_is_valid_and_publishes_only_on_loopback():
    secrets = {"POSTGRES_PASSWORD": "p@ss/word", "MAVENSCAN_SERVE_TOKEN": "0123456789abcdef"}
    file = CHECKOUT / "deploy/compose.yaml"
    command = [needs.program("docker-compose"), "--file", file, "config", "--format=json"]
    services = json.loads(subprocess.check_output(command, env=os.environ | secrets))["services"]
    assert {"postgres", "temporal", "scan-worker", "download-worker", "dashboard"} == set(services)
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {port["host_ip"] for port in ports} == {"127.0.0.1"}
    build = services["dashboard"]["build"]
    assert Path(build["context"], build["dockerfile"]).is_file()
