import signal
import ssl
import subprocess
import time
from dataclasses import replace
from html import unescape
from re import findall
from urllib.parse import quote, unquote
from xml.etree import ElementTree

import httpx
import pytest

from mavenscan.sample import Reply, SampleRepository, generate, habits
from tests.support import needs
from tests.support.scans import many
from tests.support.waiting import wait_until

METADATA = "org/acme/lib/maven-metadata.xml"
JAR = "org/acme/lib/1.0/lib-1.0.jar"


@pytest.fixture
def server(serve):
    repository = SampleRepository()
    repository.release("org.acme", "lib", "1.0", at=1_709_622_480)
    return serve(repository)


@pytest.fixture
def client(server):
    with httpx.Client(base_url=server.url, verify=False) as client:
        yield client


@pytest.mark.parametrize("dialect", ["central", "nginx", "nexus3", "clojars", "gradle"])
def test_following_every_link_finds_every_listed_version(serve, client, dialect):
    repository = generate(3, odd=True)
    server = serve(repository, dialect)
    root = server.url.replace("/repository/", "/service/rest/repository/browse/")
    found, waiting = set(), [""]
    while waiting:
        directory = waiting.pop()
        page = client.get(root + quote(directory)).raise_for_status().text
        for href in map(unescape, findall('href="(.*?)"', page)):
            name = href if dialect in ("central", "clojars") else unquote(href)
            if name.endswith(".pom"):
                *group, artifact, version, _ = directory.split("/")
                found.add((".".join(group), artifact, version))
            elif name.endswith("/") and name != "../":
                waiting.append(directory + name)
    assert repository.gavs() - found == {("org.odd", "lagging", "1.2")}
    assert found < repository.gavs()


def test_central_dates_versions_but_not_components(client):
    assert "2024-03-05 07:08" in client.get("org/acme/lib/").text.partition("1.0/</a>")[2][:80]
    assert "2024" not in client.get("org/acme/").text


@pytest.mark.parametrize("dialect", ["nexus3", "google", "none"])
def test_some_servers_give_files_but_no_listing_beside_them(server, serve, client, dialect):
    url = serve(server.repository, dialect).url
    assert client.get(url + "org/").status_code == 404
    assert "org/" not in client.get(url).text
    assert client.get(url + METADATA).status_code == 200


@pytest.mark.parametrize(
    ("dialect", "statuses"),
    [("s3", [403, 403, 403]), ("jitpack", [200, 404, 401]), ("gradle", [200, 303, 303])],
)
def test_each_server_says_missing_in_its_own_way(server, client, dialect, statuses):
    server.dialect, server.upstream = dialect, "http://127.0.0.1:1/maven2/"
    paths = ["", JAR + ".asc.md5", "org/acme/typo/maven-metadata.xml"]
    assert [client.get(path).status_code for path in paths] == statuses
    assert client.get(JAR).status_code == 200


def test_nexus_ends_a_long_listing_and_says_so(serve, client):
    url = serve(many(3), "nexus3", most_rows=2).url
    page = client.get(url.replace("/repository/", "/service/rest/repository/browse/") + "org/acme/")
    assert findall('href="(lib.*?)"', page.text) == ["lib0/", "lib1/"]
    assert "additional items" in page.text


def test_habits(server, client):
    whole = client.get(METADATA).content
    server.gzip = True
    packed = client.get(METADATA, headers={"Accept-Encoding": "identity"})
    assert (packed.headers["Content-Encoding"], packed.content) == ("gzip", whole)

    server.intercept = habits.cut(server, at=b"<versions>")
    cut = client.get(METADATA)
    assert cut.content == whole.partition(b"<versions>")[0]
    assert not {"content-length", "transfer-encoding"} & cut.headers.keys()

    server.intercept = habits.unmounted(server)
    assert "org/" not in client.get("").raise_for_status().text
    assert client.get(METADATA).status_code == 404


def test_googles_indexes_name_every_version(serve, client):
    repository = generate(30)
    url = serve(repository, "google").url
    found = set()
    for group in ElementTree.fromstring(client.get(url + "master-index.xml").content):
        index = client.get(f"{url}{group.tag.replace('.', '/')}/group-index.xml")
        for artifact in ElementTree.fromstring(index.content):
            found |= {(group.tag, artifact.tag, v) for v in artifact.get("versions").split(",")}
    assert found == repository.gavs()


@pytest.mark.parametrize(
    ("path", "validator", "condition"),
    [
        (METADATA, "ETag", "If-None-Match"),
        (METADATA, "Last-Modified", "If-Modified-Since"),
        ("org/", "Last-Modified", "If-Modified-Since"),
    ],
)
def test_304_until_a_change_even_in_the_same_second(server, client, path, validator, condition):
    server.repository.rewrite_metadata("org.acme", "lib")
    headers = {condition: client.get(path).headers[validator]}
    assert client.get(path, headers=headers).status_code == 304
    server.repository.rewrite_metadata("org.acme", "lib")
    assert client.get(path, headers=headers).status_code == 200


def test_validators_can_be_turned_off(server, client):
    first = client.get(METADATA).headers
    server.etag = server.last_modified = False
    for headers in {"If-None-Match": first["ETag"]}, {"If-Modified-Since": first["Last-Modified"]}:
        second = client.get(METADATA, headers=headers)
        assert second.status_code == 200
        assert not {"etag", "last-modified"} & set(second.headers)


def test_a_range_is_served_only_from_the_same_file(server, client):
    whole = client.get(JAR)
    headers = {"Range": "bytes=10-", "If-Range": whole.headers["ETag"]}
    rest = client.get(JAR, headers=headers)
    assert (rest.status_code, rest.content) == (206, whole.content[10:])
    assert client.get(JAR, headers={"Range": "bytes=9999-"}).status_code == 416
    server.repository.put(JAR, b"another file altogether")
    assert client.get(JAR, headers=headers).content == b"another file altogether"


def test_the_log_has_arrival_times_and_decoded_paths(server, client):
    server.robots, server.delay = "User-agent: *", 0.1
    client.get(server.url.replace("maven2/", "robots.txt"), headers={"X-Probe": "1"})
    client.get("no%20such/")
    assert time.time() - server.log[1].time >= 0.1
    assert [(r.path, r.status) for r in server.log] == [("/robots.txt", 200), ("no such/", 404)]
    assert server.log[0].headers["x-probe"] == "1"


@pytest.mark.parametrize(
    ("fault", "error", "words"),
    [
        ({"cut": 10}, httpx.RemoteProtocolError, "received 10 bytes"),
        ({"cut": 10, "body": [b"x" * 8] * 2}, httpx.RemoteProtocolError, "incomplete chunked"),
        ({"drop": True}, httpx.RemoteProtocolError, "without sending a response"),
        ({"stall": True}, httpx.ReadTimeout, "timed out"),
        ({"stall": True, "cut": 10}, httpx.ReadTimeout, "timed out"),
    ],
)
def test_faults_reach_the_client(server, client, fault, error, words):
    server.intercept = lambda request: replace(server.answer(request), **fault)
    with pytest.raises(error, match=words):
        client.get(JAR, timeout=0.5 if error is httpx.ReadTimeout else 30)


def test_a_body_can_be_streamed(server, client):
    server.intercept = lambda request: Reply(body=(b"x" * 1000 for _ in range(100)))
    assert client.get(JAR).content == b"x" * 100_000


def test_an_outage_ends_open_connections_and_keeps_the_port(server, client):
    client.get(JAR)
    server.stop()
    with pytest.raises(httpx.TransportError):
        client.get(JAR)
    server.start()
    assert client.get(JAR).status_code == 200


def test_tls(server, serve, tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey ed25519 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    command = [needs.program("openssl"), *request.split(), "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    url = serve(server.repository, tls=context).url + JAR
    with pytest.raises(httpx.ConnectError, match="CERTIFICATE_VERIFY_FAILED"):
        httpx.get(url)
    assert httpx.get(url, verify=ssl.create_default_context(cafile=certificate)).status_code == 200


def test_the_command_serves_until_it_is_stopped(project, client):
    process = project.spawn("python", "-m", "mavenscan.sample", "--components", 5, "--odd")
    url = wait_until(lambda: process.stdout).strip()
    assert "lettered/" in client.get(url + "org/odd/").text
    process.signal(signal.SIGINT)
    assert process.wait().code == 0


def test_the_command_names_a_port_in_use(project, server):
    result = project.spawn("python", "-m", "mavenscan.sample", "--port", server.port).wait()
    assert result.code == 2
    assert "already in use" in result.output
