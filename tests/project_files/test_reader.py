"""Every sample names the same three dependencies, amid what its kind of file also holds."""

import json
import re
from pathlib import Path

import pytest

from mavenscan.errors import BadInput
from mavenscan.project_files import Kind, parse, read

SAMPLES = Path(__file__).parent / "samples"
EXPECTED = ["org.acme:core:1.0", "org.acme:json:2.1", "org.test:check:4.12"]
KINDS = {
    "libs.versions.toml": Kind.VERSION_CATALOG,
    "gradle.lockfile": Kind.LOCKFILE,
    "bom.json": Kind.CYCLONEDX,
    "app.spdx.json": Kind.SPDX,
    "app.spdx3.json": Kind.SPDX,
    "dependency-list.txt": Kind.MAVEN_OUTPUT,
    "dependency-tree.txt": Kind.MAVEN_OUTPUT,
}
WAYS_TO_SAVE = {
    "as it is": str.encode,
    "by Notepad": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "by PowerShell": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "on an old Mac": lambda text: text.replace("\n", "\r").encode(),
    "indented": lambda text: ("\n\n  " + text.replace("\n", " \t\n  ")).encode(),
    "from a web page": lambda text: f"```text\n{text}```".replace(" ", "\xa0").encode(),
    "with no last line feed": lambda text: text.rstrip().encode(),
}


def names(text):
    return [*map(str, parse("file", text.encode()).dependencies)]


@pytest.mark.parametrize("sample", KINDS)
def test_a_file_gives_the_same_whatever_its_name_and_however_it_was_saved(sample, tmp_path):
    for way, save in WAYS_TO_SAVE.items():
        (tmp_path / "file").write_bytes(save((SAMPLES / sample).read_text()))
        file = read(str(tmp_path / "file"))
        assert (file.kind, [*map(str, file.dependencies)]) == (KINDS[sample], EXPECTED), way


def test_what_is_left_out_is_counted():
    assert "1 Gradle plugin" in read(str(SAMPLES / "libs.versions.toml")).left_out
    assert "1 package without" in read(str(SAMPLES / "bom.json")).left_out
    assert read(str(SAMPLES / "gradle.lockfile")).left_out is None


def test_mavens_output_in_colour_from_a_ci_log_or_an_output_file():
    text = (SAMPLES / "dependency-list.txt").read_text()
    coloured = text.replace("INFO", "\x1b[1;34mINFO\x1b[m").replace(" --", "\x1b[36m --")
    assert names(coloured) == EXPECTED
    assert names(re.sub(r"(?m)^\[", "2024-03-05T07:08:09.1234567Z [", text)) == EXPECTED
    without_scopes = "\nThe following files have been resolved:\n   g:a:jar:1\n   g:b:jar:tests:2\n"
    assert names(without_scopes) == ["g:a:1", "g:b:2"]


def test_an_sbom_as_an_api_wraps_it():
    document = json.loads((SAMPLES / "app.spdx.json").read_text())
    assert names(json.dumps({"sbom": document})) == EXPECTED


@pytest.mark.parametrize(
    ("entry", "expected"),
    [
        ('"g:a"', "g:a"),
        ('{ module = "g:a" }', "g:a"),
        ('"g:a:1.0!!"', "g:a:1.0"),
        ('"g:a:[1,2)!!1.5"', "g:a:1.5"),
        ('{ module = "g:a", version = "1.+" }', "g:a:1.+"),
        ('{ module = "g:a", version = { require = "1.4", prefer = "1.2" } }', "g:a:1.4"),
        ('{ module = "g:a", version = { prefer = "1.2", reject = ["1.3"] } }', "g:a:1.2"),
    ],
)
def test_a_catalogs_ways_to_give_a_version(entry, expected):
    assert names(f"[libraries]\nlib = {entry}") == [expected]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('plugins {\n  id "java"\n}\ndependencies {\n  api "g:a:1"\n}', "a Gradle build script"),
        ("runtimeClasspath - Runtime\n+--- g:a:1\n\\--- g:b:1 -> 2", "`gradle dependencies`"),
        ('name := "a"\nlibraryDependencies += "g" % "a" % "1"', "an sbt build"),
        ('<bom xmlns="http://cyclonedx.org/schema/bom/1.5"/>', "an SBOM, but not in JSON"),
        ("SPDXVersion: SPDX-2.3\nDataLicense: CC0-1.0", "an SBOM, but not in JSON"),
        ("name: build\nruns-on: linux\nsteps:\n  - run: make", "does not know"),
        ("<!DOCTYPE html><html></html>", "XML with the root <html>"),
        ('{"dependencies": {"left-pad": "1.0"}}', "neither CycloneDX nor SPDX"),
        ("requests==2.0\nlxml==5.0", "does not know"),
        ('{"bomFormat": "CycloneDX", "components": [', "not valid JSON"),
        ("[" * 100_000, "not valid JSON"),
        ("[libraries]\na = ", "not valid TOML"),
        ('[libraries]\na = { module = "g:a", version.ref = "x" }', "library a: .* has no 'x'"),
        ('[libraries]\na = { module = "g:a", version = 1.10 }', "in quotes"),
        ('[libraries]\na = "g:../a:1"', "not the name of a component"),
        ("g:a:1=compile\n<<<<<<< HEAD\ng:b:1=compile", "line 2"),
        ("[INFO] Scanning for projects...\n[INFO] BUILD FAILURE", "build that failed"),
        ("[INFO] Starting the server", "looks like a log"),
    ],
    ids=lambda text: text[:30],
)
def test_other_kinds_and_broken_files_are_refused_with_the_cause(text, words):
    with pytest.raises(BadInput, match=words):
        parse("file", text.encode())


def test_a_list_with_a_bad_line_is_still_a_list():
    file = parse("file", b"g:a\nmy favourites\npkg:maven/g/b@1?type=jar\ng : c")
    assert (file.kind, len(file.lines)) == (Kind.LIST, 4)
