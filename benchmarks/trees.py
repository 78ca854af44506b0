"""Resolves real trees through `mavenscan tree`, side by side with Maven's own libraries.

    python -m benchmarks.trees SAMPLES

SAMPLES is a folder with central.tar.gz (a repository of real POMs), central-trees.jsonl.gz (Maven's
trees for them), the same for probes, and oracle/oracle.sh. The POMs are served by nginx and fetched
into an empty database. The trees are then compared with Maven's, and timed offline.
"""

import gzip
import json
import os
import re
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from contextlib import closing
from pathlib import Path

import click

from benchmarks import measure
from tests.support import needs
from tests.support.nginx import Nginx

ANSWERS = {"probes": "probes-trees.jsonl", "central": "central-trees.jsonl.gz"}
LARGEST = "io.trino:trino-hive:467"
FIELDS = ("version", "classifier", "extension", "scope", "depth", "parent")
# Runs a shell command, which `measure.python` then weighs together with what it starts.
SHELL = ("-S", "-c", "import os, sys; os.execvp('bash', ['bash', '-c', *sys.argv[1:]])")


@click.command()
@click.argument("samples", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--pairs", default=3, show_default=True, help="How many timed runs each side gets.")
def main(samples, pairs):
    os.environ["MAVENSCAN_REQUESTS_PER_MINUTE"] = "0"
    oracle = samples.resolve() / "oracle/oracle.sh"
    with tempfile.TemporaryDirectory() as scratch:
        for name, answers in ANSWERS.items():
            folder, database = Path(scratch, name), Path(scratch, f"{name}.db")
            with tarfile.open(samples / f"{name}.tar.gz") as archive:
                archive.extractall(folder, filter="data")
            with (gzip.open if answers.endswith(".gz") else open)(samples / answers) as lines:
                expected = [json.loads(line) for line in lines]
            roots = Path(scratch, "roots")
            roots.write_text("".join(f"{each['root']}\n" for each in expected))
            with Nginx(folder, needs.program("nginx")) as server:
                fetch_and_compare(name, server, database, roots, expected)
        print_disk(database, folder)
        with Nginx(folder, needs.program("nginx")) as server:
            compare_requests(server, Path(scratch, "one.db"), oracle, folder)
        largest = Path(scratch, "largest")
        largest.write_text(f"{LARGEST}\n")
        print(f"{'':<52}{'Maven':>10}{'mavenscan':>11}")
        for label, file, code in ((f"{len(expected):,} trees", roots, 1), (LARGEST, largest, 0)):
            compare_costs(label, (oracle, folder, file), database, code, pairs)
    measure.print_load()


def tree(database, roots, *options):
    command = [sys.executable, "-m", "mavenscan", "tree", "-", "--json", *options]
    env = os.environ | {"MAVENSCAN_DATABASE": str(database)}
    result = subprocess.run(command, input=roots, env=env, capture_output=True, text=True)
    if not result.stdout:
        sys.exit(result.stderr)
    return [json.loads(line) for line in result.stdout.splitlines()]


def fetch_and_compare(name, server, database, roots, expected):
    runs = {"first run": ("--repo", server.url), "second run": ("--repo", server.url)}
    for label, options in {**runs, "offline": ("--offline",)}.items():
        before = len(server.log)
        found = tree(database, roots.read_text(), *options)
        different = [e["root"] for e, f in zip(expected, found, strict=True) if not is_equal(e, f)]
        print(
            f"{name}, {label}: {len(found) - len(different):,} of {len(found):,} trees equal "
            f"Maven's {different[:5] or ''}; requests: {kinds(server.log[before:])}",
            flush=True,
        )


def is_equal(expected, found):
    theirs = [(n["group"], n["artifact"], *map(n.get, FIELDS)) for n in expected["nodes"] or ()]
    ours = [(n["group_id"], n["artifact_id"], *map(n.get, FIELDS)) for n in found["nodes"]]
    return (expected["status"], theirs) == (found["status"], ours)


def kinds(log):
    seen, counts = set(), Counter()
    for request in log:
        kind = {".pom": "POMs", ".xml": "version lists", "sha1": "checksums"}.get(request.path[-4:])
        counts[kind if kind and request.path not in seen else "witnesses and others"] += 1
        seen.add(request.path)
    return ", ".join(f"{count:,} {kind}" for kind, count in counts.items()) or "none"


def compare_requests(server, database, oracle, folder):
    """strace shows which files Maven's libraries look for in the repository."""
    trace = database.with_name("trace")
    command = [needs.program("strace"), "-f", "-e", "trace=%file", "-o", trace, oracle, folder]
    subprocess.run(command, input=LARGEST, text=True, stdout=subprocess.DEVNULL, check=True)
    pattern = rf'"{re.escape(str(folder))}/+([^"]*(?:\.pom|maven-metadata\.xml))"'
    theirs = set(re.findall(pattern, trace.read_text()))
    tree(database, LARGEST, "--repo", server.url)
    ours = {request.path for request in server.log if request.path.endswith((".pom", ".xml"))}
    print(
        f"{LARGEST} into an empty database: {kinds(server.log)}. Maven reads {len(theirs):,} "
        f"files, and {len(ours - theirs):,} of ours are not among them."
    )


def compare_costs(label, oracle_arguments, database, code, count):
    def maven():
        return measure.python(*SHELL, '"$0" "$1" < "$2"', *oracle_arguments)

    def mavenscan():
        line = 'exec "$0" -m mavenscan tree - --json --offline < "$1"'
        arguments = (*SHELL, line, sys.executable, oracle_arguments[2])
        return measure.python(*arguments, database=database, code=code)

    pairs = measure.paired(maven, mavenscan, count)
    for name, field, unit in (("CPU", "cpu_seconds", "s"), ("memory", "megabytes", "MB")):
        values = [tuple(getattr(cost, field) for cost in pair) for pair in pairs]
        measure.compare(f"{label}, {name}", values, unit)


def print_disk(database, folder):
    with closing(sqlite3.connect(database)) as connection:
        query = "SELECT sum(pgsize) FROM dbstat WHERE name LIKE ?"
        poms, edges = (connection.execute(query, [n]).fetchone()[0] for n in ("poms%", "depend%"))
        count = connection.execute("SELECT count(body) FROM poms").fetchone()[0]
    sizes = [file.stat().st_size for file in folder.rglob("*.pom")]
    print(
        f"A POM of {sum(sizes) / len(sizes):,.0f} bytes on average takes {poms / count:,.0f} bytes "
        f"in SQLite, and its dependencies another {edges / count:,.0f}."
    )


if __name__ == "__main__":
    main()
