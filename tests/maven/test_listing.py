import time
from contextlib import suppress
from email.message import Message
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from threading import Thread
from urllib.parse import urlsplit
from urllib.request import ProxyHandler, build_opener

import pytest

from mavenscan.errors import CutOff, FormatError
from mavenscan.maven.listing import Listing, is_name, parse_listing
from mavenscan.sample import SampleServer
from mavenscan.sample.server import NEXUS_BROWSE
from tests.support.scans import repository_of

URL = "https://repo.example/m2/org/lib/"
EMPTY = Listing({}, {})
MARCH_5 = 1709622480  # 2024-03-05T07:08Z


def page(rows, title="Index of /m2/org/lib/"):
    return f'<html><title>{title}</title><pre><a href="../">../</a>\n{rows}\n</pre></html>'


def link(href, label=None):
    return f'<a href="{href}">{label or href}</a>'


@pytest.mark.parametrize("name", ["reactivex:rxjs", "a?b", "a#b", "100%25", "1.0+7", "a&copy"])
def test_centrals_links_are_raw(name):
    html = page(link(f"{name}/", "cut sho..."), "Central Repository: org/lib")
    assert parse_listing(html, URL) == Listing({name: None}, {})


@pytest.mark.parametrize(
    "href",
    [
        "a%20b/",
        "./a%20b/",
        "a%20b/?C=N;O=D",
        "../lib/a%20b/",
        "/m2/org/%6Cib/a%20b/",
        "//repo.example/m2/org/lib/a%20b/",
        "http://REPO.example:80/m2/org/lib/a%20b/",
    ],
)
def test_spellings_of_a_child(href):
    assert parse_listing(page(link(href, "cut..&gt;")), URL) == Listing({"a b": None}, {})


@pytest.mark.parametrize("title", ["Index of /m2/org/lib/", "Central Repository: org/lib"])
@pytest.mark.parametrize(
    "href",
    [
        *["./", "..", "%2e%2e/", ".%2E/", "%2e/", "&#46;&#46;/", "/", "?C=N;O=D", "#top", ""],
        *["a/b/", "../other/", "/m2/org/lib2/", "a\\b/", "a\x1bb/", "a&#10;b/", "x" * 256 + "/"],
        *["https://other.example/", "//other.example/", "https://other.example/m2/org/lib/a/"],
        *["https://repo.example:8443/m2/org/lib/a/", "ftp://repo.example/m2/org/lib/a/"],
        *["http://[/a/", "https://repo.example:port/m2/org/lib/a/"],
    ],
)
def test_only_direct_children_count(href, title):
    for label in (href, "label"):
        assert parse_listing(page(link(href, label), title), URL) == EMPTY


@pytest.mark.parametrize(
    "href", ["a%2Fb/", "a%5Cb/", "a%00/", "%252e%252e/", "caf%E9/", "mailto:a@repo.example"]
)
def test_encoded_links_that_are_no_names(href):
    assert parse_listing(page(link(href, "label")), URL) == EMPTY


def test_links_in_comments_and_scripts_do_not_count():
    rows = f"<!-- {link('a/')} --><script>'{link('b/')}'</script>"
    assert parse_listing(page(rows), URL) == EMPTY


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("05-Mar-2024 07:08:09", MARCH_5 + 9),
        ("Tue Mar 05 08:08:00 CET 2024", MARCH_5),
        ("Tue Mar 05 12:38:00 GMT+05:30 2024", MARCH_5),
        ("Tue Mar 05 07:08:00 CST 2024", None),
        ("2024-13-45 07:08", None),
        ("05-Foo-2024 07:08", None),
        ("-\n</pre><hr><pre>2024-03-05 07:08", None),
    ],
)
def test_row_times(after, expected):
    name = "2020-01-01 10:10"
    listing = parse_listing(page(f"{link(name + '/')}  {after}"), URL)
    assert listing.directories == {name: expected}


@pytest.mark.parametrize(
    "html",
    [
        "",
        "Too many requests",
        '{"page": "<title>Index of /</title>"}',
        "<Error><Code>AccessDenied</Code></Error>",
        "<html><head><script>challenge()</script></head><body></body></html>",
        "<html><title>Central Repository: blocked</title><a href='help.html'>Help</a></html>",
        "<html><title>Central Repository: </title>Your address is blocked.</html>",
        "<html><title>Index of our products</title><a href='shop/'>Shop</a></html>",
        "<html><h1>Sign in</h1><form><input name=user></form><a href='reset/'>reset/</a></html>",
        "<html><a href='docs/'>Docs</a> <a href='about.html'>About</a></html>",
        "<html><a href='login'>login</a></html>",
        "<html><p>访问被拒绝</p><a href='../'>../</a></html>",
    ],
)
def test_other_pages_are_refused(html):
    with pytest.raises(FormatError, match="not a directory listing"):
        parse_listing(html, URL)


def test_a_listing_that_would_hide_versions_is_refused():
    with pytest.raises(FormatError, match="cut off"):
        parse_listing(f"<title>Index of /lib</title><pre>Name</pre><pre>{link('1/')}", URL)
    with pytest.raises(FormatError, match="another directory or host"):
        parse_listing(page(link("http://inner/m2/org/lib/1/", "1/") + " 2024-03-05 07:08"), URL)


@pytest.mark.parametrize("html", [page(""), page("", "Central Repository: org/lib"), link("../")])
def test_an_empty_directory(html):
    assert parse_listing(html, URL) == EMPTY


def test_a_bare_page():
    html = f"{link('../')}{link('x/')} 2024-03-05 07:08 -<br><a href=a.pom>a.pom</a>"
    assert parse_listing(html, URL) == Listing({"x": MARCH_5}, {"a.pom": None})


def test_pythons_own_server(tmp_path):
    names = ["a b", "100%25", "a:b", "a&b", "é"]
    for name in names:
        (tmp_path / name).mkdir()
    (tmp_path / "a.pom").touch()
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with HTTPServer(("127.0.0.1", 0), handler) as server:

        def read(path):
            url = f"http://127.0.0.1:{server.server_port}/{path}"
            Thread(target=server.handle_request, daemon=True).start()
            with build_opener(ProxyHandler({})).open(url) as response:
                return parse_listing(response.read().decode(), url)

        assert read("") == Listing(dict.fromkeys(names), {"a.pom": None})
        assert read("100%2525/") == read("a%26b/") == EMPTY


@pytest.mark.parametrize(
    "unit", ["<div>", "<a ", '<a href="', " href='", "<!--", "<script", "<h1>", " ", "&", '"']
)
def test_malformed_pages_take_no_quadratic_time(unit):
    started = time.process_time()
    for start in ("<a ", link("x/")):
        with suppress(FormatError):
            parse_listing(start + unit * (300_000 // len(unit)), URL)
    assert time.process_time() - started < 2


def test_names():
    assert all(map(is_name, ["1", "...", ".index", "a b", "${v}", "é", "x" * 255]))
    assert not any(map(is_name, ["", " ", ".", "..", "a/b", "a\\b", "a\n", "\x9b", "x" * 256]))


DASHES = " " * 20 + "-         -"


@pytest.mark.parametrize("title", ["Clojars Repository: org/lib/", "Acme's artifacts", "Dépôt"])
@pytest.mark.parametrize("after", [DASHES, ""], ids=["columns", "links alone"])
def test_a_listing_is_known_by_its_rows_whatever_its_title(title, after):
    html = page(f"{link('1.0/')}{after}\n{link('2.0/')}{after}", title)
    assert list(parse_listing(html, URL).directories) == ["1.0", "2.0"]


def test_columns_tell_a_listing_among_other_words():
    name = "a-very-long-name-that-the-server-cuts-short/"
    row = f"{link(name, name[:30] + '.../')}{DASHES}"
    html = f"<html><h1>Welcome</h1><p>Our mirror.</p><pre>{row}</pre></html>"
    assert list(parse_listing(html, URL).directories) == [name[:-1]]


@pytest.mark.parametrize(
    "html",
    [
        "<html><title>Clojars Repository: blocked</title>Go away.</html>",
        f"<html><title>Access denied: /m2/org/lib/</title>{link('../')}</html>",
        f"<html><h1>Access denied</h1>{link('help.html')} - ask us</html>",
        "<html><h1>Access denied</h1>",
        "<html>Access denied",
    ],
)
def test_block_pages_stay_refused_and_are_not_taken_for_cut_listings(html):
    with pytest.raises(FormatError, match="not a directory listing"):
        parse_listing(html, URL)


@pytest.mark.parametrize("dialect", ["central", "nginx", "nexus3", "clojars", "gradle"])
def test_a_listing_cut_anywhere_is_whole_or_known_to_be_cut(dialect):
    server = SampleServer(repository_of("org:lib:1.0", "org:lib:2.0"), dialect)
    url = f"{server.url}org/lib/"
    target = f"{NEXUS_BROWSE}org/lib/" if dialect == "nexus3" else urlsplit(url).path
    html = server.respond(0, target, Message()).body.decode()
    whole = parse_listing(html, url)
    assert len(whole.directories) == 2
    for length in range(1, len(html)):
        with suppress(CutOff):
            assert parse_listing(html[:length], url) == whole, html[:length]


def test_closing_tags_may_be_left_out():
    html = f"<!doctype html><title>Index of /lib/</title><pre>{link('../')}{link('1/')}</pre>"
    assert parse_listing(html, URL) == Listing({"1": None}, {})
