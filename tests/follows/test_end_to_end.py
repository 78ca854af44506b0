"""Real processes, real signals, real nginx and real Maven."""

import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

from standardwebhooks import Webhook as Verifier

from mavenscan.maven.resolution.results import Node
from mavenscan.times import DAY
from tests.follows.chaos import run_chaos
from tests.follows.receivers import SECRET
from tests.maven.resolution.oracle import ask_oracle
from tests.support import needs
from tests.support.project import QUICK_SETTINGS
from tests.support.scans import assert_ended, shift_clock
from tests.support.waiting import wait_until
from tests.visiting.test_real_repositories import DEBIAN, DEPLOY, SETTINGS

POM = """<project><modelVersion>4.0.0</modelVersion><groupId>org.acme</groupId>
<artifactId>{}</artifactId><version>{}</version><dependencies><dependency>
<groupId>{}</groupId><artifactId>{}</artifactId><version>{}</version>
</dependency></dependencies></project>"""


def test_kills_and_outages_lose_no_release(project, serve, hook, kafka):
    needs.program("kcat")
    arrivals = run_chaos(project, serve, hook, kafka, components=5, releases=30, kills=2)
    assert [each.releases for each in arrivals] == [30, 30]


def test_a_release_by_maven_ends_as_a_classpath_and_a_signed_call(project, nginx, hook, tmp_path):
    maven = needs.program("mvn")
    needs.installed(f"{DEBIAN}/org/apache/maven/plugins/maven-deploy-plugin/3.0.0")
    published, jars, settings = tmp_path / "published", tmp_path / "jars", tmp_path / "m2.xml"
    settings.write_text(SETTINGS.format(local=tmp_path / "local", mirror=DEBIAN))
    # Debian's real POMs and jars, with their parents and properties.
    published.mkdir()
    for group in Path(DEBIAN).iterdir():
        if group.name != "org":
            (published / group.name).symlink_to(group)
    (published / "org").mkdir()
    for group in Path(DEBIAN, "org").iterdir():
        (published / "org" / group.name).symlink_to(group)

    def deploy(version, *dependency):
        jar, pom = tmp_path / "core.jar", tmp_path / "core.pom"
        pom.write_text(POM.format("core", version, *dependency))
        with zipfile.ZipFile(jar, "w") as archive:
            archive.writestr("version.txt", version)
        options = f"-Dfile={jar}", f"-DpomFile={pom}", f"-Durl={published.as_uri()}"
        command = [maven, "-B", "-q", "-s", settings, DEPLOY, *options]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout

    deploy("1.0", "org.codehaus.plexus", "plexus-utils", "2.x")
    server = nginx(published)
    (tmp_path / "pom.xml").write_text(POM.format("app", "1", "org.acme", "core", "1.0"))
    project.env |= QUICK_SETTINGS | {"MAVENSCAN_WEBHOOK_SECRET": SECRET}
    project.env["MAVENSCAN_REPOSITORY"] = server.url
    command = "follow app --from pom.xml --stable --dest jars --dependencies runtime --webhook"
    result = project.run(*command.split(), hook.url, cwd=tmp_path)
    assert_ended(result, 0)
    next_command = result.stdout.strip().rpartition(": mavenscan ")[2]
    watch = project.spawn("mavenscan", *next_command.split())
    wait_until(lambda: project.status()["versions"], 60)

    deploy("1.1", "org.apache.maven", "maven-settings-builder", "3.x")
    shift_clock(project, DAY)
    wait_until(lambda: len(hook.calls) >= 3 or watch.code is not None, 60)

    events = [Verifier(SECRET).verify(call.body, call.headers) for call in hook.calls]
    assert [(event["type"].rpartition(".")[2], event["subject"]) for event in events] == [
        ("released", "org.acme:core:1.1"),
        ("downloaded", "org.acme:core:1.0"),
        ("downloaded", "org.acme:core:1.1"),
    ], watch.output
    classpath = [Path(path) for path in events[-1]["data"]["classpath"]]
    on_disk = SimpleNamespace(write=lambda _: published)
    [tree] = ask_oracle(on_disk, [("org.acme:core:1.1", False)], tmp_path)
    nodes = [dict(zip(Node._fields, row, strict=False)) for row in tree["nodes"]]
    nodes = [node for node in nodes if node["scope"] in ("compile", "runtime")]
    by_maven = [f"{node['artifact_id']}-{node['version']}.jar" for node in nodes]
    assert [path.name for path in classpath] == by_maven
    assert max(node["depth"] for node in nodes) >= 3
    for path in classpath:
        assert path.read_bytes() == (published / path.relative_to(jars)).read_bytes()
    assert not [access for access in server.log if access.path in ("", "org/", "org/acme/")]
