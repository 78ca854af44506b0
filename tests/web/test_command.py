import re
import socket

import httpx
from click.testing import CliRunner

from mavenscan.cli import main
from tests.support.project import wait_until

TOKEN = "0123456789abcdef"


def test_serves_with_a_token_before_there_is_a_database_and_stops_quietly(project):
    project.env["MAVENSCAN_SERVE_TOKEN"] = TOKEN
    server = project.spawn("mavenscan", "serve", "--port", 0)
    url = wait_until(lambda: re.search(r"http://127\.0\.0\.1:\d+", server.stdout), 60)[0]
    assert httpx.get(f"{url}/api/status", timeout=30).status_code == 401
    response = httpx.get(f"{url}/api/status", headers={"Authorization": f"Bearer {TOKEN}"})
    assert response.status_code == 503
    wait_until(lambda: "There is no database" in server.stderr)
    server.signal()
    result = server.wait()
    assert (result.code, "Traceback" in result.stderr) == (0, False)
    assert not project.database.exists()


def test_refuses_to_start_and_says_why(monkeypatch):
    def refusal(*options):
        result = CliRunner().invoke(
            main, ["serve", "--port", str(taken.getsockname()[1]), *options]
        )
        assert result.exit_code == 2
        return result.stderr

    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "Choose another --port" in refusal()
        assert "Set a token in MAVENSCAN_SERVE_TOKEN" in refusal("--host", "0.0.0.0")
        monkeypatch.setenv("MAVENSCAN_SERVE_TOKEN", "short")
        assert "at least 16 characters" in refusal()
