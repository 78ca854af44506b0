import re
from datetime import UTC, datetime

import pytest

from mavenscan.errors import CutOff, FormatError
from mavenscan.maven.metadata import Metadata, claims_to_be_metadata, parse_metadata
from tests.support import needs


def declared(text, encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>' + re.sub(r"<\?xml.*?\?>", "", text)


SAVED = {
    "as served": lambda text: text.encode(),
    "CRLF": lambda text: re.sub(r"\r?\n", "\r\n", text).encode(),
    "CR": lambda text: re.sub(r"\r?\n", "\r", text).encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: declared(text, "UTF-16").encode("utf-16"),
    "UTF-16BE": lambda text: ("\ufeff" + declared(text, "UTF-16")).encode("utf-16-be"),
    "Latin-1": lambda text: (declared(text, "ISO-8859-1") + "<!-- é -->").encode("latin-1"),
    "Windows": lambda text: (declared(text, "windows-1252") + "<!-- € -->").encode("cp1252"),
    "one line": lambda text: re.sub(r">\s+<", "><", text).encode(),
    "spacing": lambda text: ("\n " + text.replace(">", ">\n\t").replace("</", " </")).encode(),
    "comments": lambda text: text.replace("<version>", "<!-- a --><version><!-- b -->").encode(),
}


def inside(tag, text):
    """The samples are plain enough to be read a second way, without an XML parser."""
    return re.findall(rf"<{tag}>(.*?)</{tag}>", text, re.DOTALL)


def first(tag, text):
    return next(iter(inside(tag, text)), None)


def check(found, text):
    top = re.sub(r"<(versioning|plugins)>.*</\1>", "", text, flags=re.DOTALL)
    assert found.group_id == first("groupId", top)
    assert found.artifact_id == first("artifactId", top)
    assert found.version == first("version", top)
    assert list(found.versions) == inside("version", first("versions", text) or "")
    assert list(found.plugins) == inside("artifactId", first("plugins", text) or "")
    assert found.is_snapshot == ("<snapshot>" in text)
    if stamp := first("lastUpdated", text):
        moment = datetime.fromtimestamp(found.last_updated, UTC)
        assert f"{moment:%Y%m%d%H%M%S}" == stamp.replace(".", "")
    else:
        assert found.last_updated is None
    for entry in inside("snapshotVersion", text):
        value = found.snapshot_value(first("classifier", entry) or "", first("extension", entry))
        assert value == first("value", entry)


@pytest.mark.parametrize("way", SAVED)
def test_every_sample(way):
    paths = list(needs.shared("samples/metadata").iterdir())
    assert len(paths) >= 34
    for path in paths:
        text = path.read_bytes().decode()
        body = SAVED[way](text)
        assert claims_to_be_metadata(body), path.name
        if path.stem == "unclosed-versions":
            with pytest.raises(FormatError, match=r"not well-formed XML.*versions"):
                parse_metadata(body)
        else:
            check(parse_metadata(body), text)


def test_snapshot_values():
    def sample(name):
        return parse_metadata(needs.shared(f"samples/metadata/{name}.xml").read_bytes())

    legacy, jitsi = sample("snapshot-legacy-no-snapshotVersions"), sample("snapshot-github-jitsi")
    assert legacy.snapshot_value("sources", "jar") == "1.0-20080409.041015-1"
    assert jitsi.snapshot_value("", "jar") == "1.0-20171003.164333-400"
    assert jitsi.snapshot_value("", "zip") == "1.0-20151015.153633-1"
    assert jitsi.snapshot_value("absent", "jar") is None
    assert sample("central-abbot").snapshot_value("", "jar") is None


@pytest.mark.parametrize(
    "versioning",
    [
        "<snapshot><localCopy>true</localCopy></snapshot>",
        "<snapshot><timestamp>/../x</timestamp><buildNumber>1</buildNumber></snapshot>",
        "<snapshotVersions><snapshotVersion><extension>jar</extension><value>../x</value>"
        "</snapshotVersion></snapshotVersions>",
    ],
)
def test_a_snapshot_without_a_usable_build(versioning):
    body = f"<metadata><version>1-SNAPSHOT</version><versioning>{versioning}</versioning>"
    found = parse_metadata(f"{body}</metadata>".encode())
    assert found.is_snapshot
    assert found.snapshot_value("", "jar") is None


def test_unusable_values_are_left_out():
    versions = [" 1 ", "", "1", "..", "a/b", "a&#10;b", "x" * 256, "<![CDATA[2]]>", "a&amp;b"]
    body = (
        "<metadata><groupId> </groupId><versioning><snapshot/><versions>"
        + "".join(f"<version>{version}</version>" for version in versions)
        + "</versions><lastUpdated>20241345000000</lastUpdated></versioning>"
        "<plugins><plugin/><plugin><artifactId>p</artifactId></plugin></plugins></metadata>"
    )
    assert parse_metadata(body.encode()) == Metadata(versions=("1", "2", "a&b"), plugins=("p",))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_entities_are_refused(tmp_path, encoding):
    file = tmp_path / "entity.dtd"
    file.write_text('<!ENTITY e9 "read">')
    bomb = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    for doctype in (
        '[<!ENTITY e9 "1">]',
        f'[<!ENTITY e0 "ha">{bomb}]',
        f'[<!ENTITY e9 SYSTEM "{file.as_uri()}">]',
        f'SYSTEM "{file.as_uri()}"',
    ):
        body = f"<!DOCTYPE metadata {doctype}><metadata><version>&e9;</version></metadata>"
        assert claims_to_be_metadata(body.encode(encoding))
        with pytest.raises(FormatError, match="entities"):
            parse_metadata(body.encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_file_cut_anywhere_is_broken_metadata(encoding):
    text = '<?xml version="1.0"?>\n<!-- c -->\n<metadata><version>1</version></metadata>'
    body = text.encode(encoding)
    for length in range(len(body) - 1):
        assert claims_to_be_metadata(body[:length]), length
        with pytest.raises(FormatError, match=r"is empty|not well-formed"):
            parse_metadata(body[:length])


@pytest.mark.parametrize(
    "body",
    [
        b"<!DOCTYPE html><html><svg><metadata/></svg></html>",
        b"<!-- blocked --><html/>",
        b"Not found: <metadata>",
        b'{"error": "metadata"}',
        b'<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code></Error>',
        b"<metadata-error/>",
    ],
)
def test_other_pages_are_not_metadata(body):
    assert not claims_to_be_metadata(body)
    with pytest.raises(FormatError, match=r"root element|not well-formed"):
        parse_metadata(body)


WITH_RELEASE = (
    '<?xml version="1.0" encoding="UTF-8"?>\n<!-- é --><metadata modelVersion="1.1.0"><versioning>'
    "<latest>2-SNAPSHOT</latest><release> 1.1 </release></versioning></metadata>"
).encode()


def test_release_and_latest():
    metadata = parse_metadata(WITH_RELEASE)
    assert (metadata.release, metadata.latest) == ("1.1", "2-SNAPSHOT")
    assert parse_metadata(WITH_RELEASE.replace(b" 1.1 ", b"")).release is None


def test_a_file_cut_anywhere_is_told_from_a_malformed_one():
    for length in range(1, len(WITH_RELEASE)):
        with pytest.raises(CutOff):
            parse_metadata(WITH_RELEASE[:length])
    with pytest.raises(FormatError) as raised:
        parse_metadata(WITH_RELEASE.replace(b"</latest>", b"</last>"))
    assert not isinstance(raised.value, CutOff)
