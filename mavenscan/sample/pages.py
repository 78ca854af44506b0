"""How each kind of server shows a directory."""

import re
import time
from html import escape
from urllib.parse import quote

from mavenscan.sample.model import Component, Entry

XML_NAME = re.compile(r"[A-Za-z_][\w.-]*")


def central(directory: str, entries: list[Entry]) -> str:
    """Links are not percent-encoded, and only files and versions have a date."""
    rows = ['<a href="../">../</a>'] if directory else []
    for entry in _directories_first(entries):
        text = entry.name
        if len(text) > 48:
            text = f"{text[:44]}.../" if text.endswith("/") else f"{text[:45]}..."
        is_dated = entry.is_version or entry.size is not None
        date = _date("%Y-%m-%d %H:%M", entry) if is_dated else "-"
        link = f'<a href="{escape(entry.name)}" title="{escape(entry.name)}">{escape(text)}</a>'
        rows.append(f"{link}{' ' * (50 - len(text))}{date:>16}{_size(entry):>10}")
    name, table = escape(directory.rstrip("/")), "\n".join(rows)
    body = f'<header><h1>{name}</h1></header>\n<main><pre id="contents">\n{table}\n</pre></main>'
    return _page(f"Central Repository: {name}", body)


def clojars(directory: str, entries: list[Entry]) -> str:
    """Like Central's page under another title, but only files have a date."""
    rows = ['<a href="../">../</a>'] if directory else []
    for entry in _directories_first(entries):
        name = escape(entry.name)
        date = "-" if entry.size is None else _date("%Y-%m-%d %H:%M", entry)
        link = f'<a href="{name}" title="{name}">{name}</a>'
        rows.append(f"{link}{' ' * (50 - len(entry.name))}{date:>16}{_size(entry):>10}")
    name, table = escape(directory or "/"), "\n".join(rows)
    body = f'<header><h1>{name}</h1></header><hr><main><pre id="contents">{table}\n</pre></main>'
    return _page(f"Clojars Repository: {name}", body)


def gradle_portal(entries: list[Entry]) -> str:
    """Nothing but links: no title, no parent and no dates."""
    links = (f'<a href="{quote(entry.name)}">{escape(entry.name)}</a>' for entry in entries)
    rows = "".join(f"<pre>{link}</pre>\n" for link in links)
    return f"<html>\n<head>\n</head>\n<body>\n{rows}</body>\n</html>\n"


def jitpack_home() -> str:
    return _page("JitPack", '<h1>Publish JVM libraries</h1>\n<a href="/docs/">Documentation</a>')


def nginx(location: str, entries: list[Entry]) -> str:
    rows = ['<a href="../">../</a>']
    for entry in _directories_first(entries):
        text = entry.name if len(entry.name) <= 50 else f"{entry.name[:47]}..>"
        link = f'<a href="{quote(entry.name)}">{escape(text)}</a>'
        date = _date("%d-%b-%Y %H:%M", entry)
        rows.append(f"{link}{' ' * (51 - len(text))}{date}{_size(entry):>20}")
    title, table = f"Index of {escape(location)}", "\n".join(rows)
    return _page(title, f"<h1>{title}</h1><hr><pre>{table}\n</pre><hr>")


def nexus3(directory: str, entries: list[Entry], files_url: str, most_rows: int) -> str:
    """Directories link to further pages and have no date, and files link into the repository.

    The page ends after `most_rows` rows, with a note that there may be more.
    """
    rows = ["<tr><th>Name</th><th>Last Modified</th><th>Size</th><th>Description</th></tr>"]
    if directory:
        rows.append('<tr><td><a href="../">Parent Directory</a></td></tr>')
    for entry in _directories_first(entries)[:most_rows]:
        href, date, size = quote(entry.name), "&nbsp;", "&nbsp;"
        if entry.size is not None:
            href = files_url + quote(directory + entry.name)
            date, size = _date("%a %b %d %H:%M:%S Z %Y", entry), _size(entry)
        link = f'<a href="{href}">{escape(entry.name.rstrip("/"))}</a>'
        rows.append(f"<tr>\n<td>{link}</td>\n<td>\n{date}\n</td>\n<td>{size}</td><td></td></tr>")
    title, table = f"Index of /{escape(directory.rstrip('/'))}", "\n".join(rows)
    note = "<h3>\n  There may be additional items to display.\n</h3>\n"
    is_full = len(entries) >= most_rows
    return _page(title, f"<h1>{title}</h1>\n{note * is_full}<table>\n{table}\n</table>")


def nexus3_notice(browse_path: str) -> str:
    link = f'<a href="../..{browse_path}">HTML index</a>'
    return _page("Repository - Nexus", f"<p>This URL cannot be browsed. See the {link}.</p>")


def master_index(components: list[Component]) -> str:
    groups = sorted({each.group for each in components if XML_NAME.fullmatch(each.group)})
    return _index("metadata", [f"<{group}/>" for group in groups])


def group_index(group: str, components: list[Component]) -> str:
    """Names are elements here, so a name that XML forbids is left out."""
    named = (each for each in components if XML_NAME.fullmatch(each.artifact))
    rows = [f'<{each.artifact} versions="{escape(",".join(each.releases))}"/>' for each in named]
    return _index(group, sorted(rows))


def _index(root: str, rows: list[str]) -> str:
    lines = "".join(f"  {row}\n" for row in rows)
    return f"<?xml version='1.0' encoding='UTF-8'?>\n<{root}>\n{lines}</{root}>\n"


def _page(title: str, body: str) -> str:
    head = f"<head><title>{title}</title></head>"
    return f"<!DOCTYPE html>\n<html>\n{head}\n<body>\n{body}\n</body>\n</html>\n"


def _directories_first(entries: list[Entry]) -> list[Entry]:
    return sorted(entries, key=lambda entry: entry.size is not None)


def _date(layout: str, entry: Entry) -> str:
    return time.strftime(layout, time.gmtime(entry.modified_at))


def _size(entry: Entry) -> str:
    return "-" if entry.size is None else str(entry.size)
