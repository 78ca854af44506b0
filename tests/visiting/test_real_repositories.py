"""Repositories that real tools wrote, served by real nginx."""

import subprocess
import zipfile

from tests.support import needs
from tests.support.scans import assert_ended

DEBIAN = "/usr/share/maven-repo"
DEPLOY = "org.apache.maven.plugins:maven-deploy-plugin:3.0.0:deploy-file"
SETTINGS = """<settings><localRepository>{local}</localRepository><mirrors><mirror>
<id>debian</id><mirrorOf>*</mirrorOf><url>file:{mirror}</url></mirror></mirrors></settings>"""
PLUGIN = """<plugin><name>Tidy</name><groupId>org.acme.tools</groupId><version>0.1</version>
<artifactId>tidy-maven-plugin</artifactId><goalPrefix>tidy</goalPrefix></plugin>"""


def on_disk(folder):
    found = set()
    # Debian has a few versions with a jar but no POM.
    for file in [*folder.rglob("*.pom"), *folder.rglob("*.jar")]:
        *group, artifact, version, _ = file.relative_to(folder).parts
        found.add((".".join(group), artifact, version))
    return found


def test_debians_repository_which_has_no_metadata(project, nginx):
    folder = needs.installed(DEBIAN)
    assert not list(folder.rglob("maven-metadata.xml"))
    assert len(on_disk(folder)) > 50

    assert_ended(project.crawl("deepscan", nginx(folder)), 0)

    assert project.gavs() == on_disk(folder)
    assert project.status()["failed"] == 0


def test_a_repository_published_by_maven(project, nginx, tmp_path):
    maven = needs.program("mvn")
    needs.installed(f"{DEBIAN}/org/apache/maven/plugins/maven-deploy-plugin/3.0.0")
    published, jar, settings = tmp_path / "published", tmp_path / "any.jar", tmp_path / "m2.xml"
    settings.write_text(SETTINGS.format(local=tmp_path / "local", mirror=DEBIAN))
    with zipfile.ZipFile(jar, "w") as archive:
        archive.writestr("META-INF/maven/plugin.xml", PLUGIN)
    deployed = [
        ("org.acme", "core", "1.0", "jar"),
        ("org.acme", "core", "1.10", "jar"),
        ("org.acme", "core", "2.0-SNAPSHOT", "jar"),
        ("org.acme.tools", "tidy-maven-plugin", "0.1", "maven-plugin"),
    ]
    for group, artifact, version, packaging in deployed:
        values = {"groupId": group, "artifactId": artifact, "version": version}
        values |= {"packaging": packaging, "file": jar, "url": published.as_uri()}
        options = [f"-D{name}={value}" for name, value in values.items()]
        done = subprocess.run(
            [maven, "-B", "-q", "-s", settings, DEPLOY, *options],
            cwd=tmp_path,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout
    server = nginx(published)

    assert_ended(project.crawl("deepscan", server), 0)

    assert project.gavs() == on_disk(published) == {gav[:3] for gav in deployed}
    assert all(row["published_at"] for row in project.export())
    assert not [access for access in server.log if "SNAPSHOT" in access.path]
    assert_ended(project.crawl("update", server, force=1), 0)
    assert [access.status for access in server.log[-2:]] == [304, 304]
