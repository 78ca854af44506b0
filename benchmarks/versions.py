"""What this checkout and release 1.0.0 make of real version lists: pairs, and the latest stable.

python -m benchmarks.versions BASELINE FILE_OR_FOLDER... [--pairs]

BASELINE is a checkout of release 1.0.0. A file is a history in the CSV of `mavenscan export`,
which may be gzipped, or a maven-metadata.xml. Every change in "latest stable" is printed, and with
--pairs every pair that was lost or gained, so that they can be read through.
"""

import argparse
import csv
import gzip
import random
import re
import runpy
from collections import defaultdict
from pathlib import Path

from mavenscan.errors import FormatError
from mavenscan.maven.history import History
from mavenscan.maven.metadata import parse_metadata
from mavenscan.maven.version import sort_versions
from mavenscan.times import iso, parse_time


def from_history(path):
    dates = defaultdict(dict)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        for row in csv.DictReader(file):
            at = parse_time(row["published_at"]) if row["published_at"] else None
            dates[f"{row['group_id']}:{row['artifact_id']}"][row["version"]] = at
    return [(name, versions, None) for name, versions in dates.items()]


def from_metadata(paths):
    for path in paths:
        try:
            metadata = parse_metadata(path.read_bytes())
        except FormatError:
            continue
        if metadata.versions:
            name = path.parent.name if path.name == "maven-metadata.xml" else path.stem
            yield name, dict.fromkeys(metadata.versions), metadata.release


def jenkins_plugins():
    """Generated, in the form of Jenkins' releases: a count of commits, and twelve hex digits."""
    rng = random.Random(1)
    for plugin in range(200):
        hashes = (re.sub("([ab])", r"\1_", f"{rng.getrandbits(48):012x}") for _ in range(20))
        names = (f"{400 + 3 * number}.v{each}" for number, each in enumerate(hashes))
        yield f"plugin-{plugin}", dict.fromkeys(names), None


def before(baseline, ordered):
    """Release 1.0.0 paired each stable version with the last one of the same flavour."""
    stable, last, pairs = [*filter(baseline["is_stable"], ordered)], {}, set()
    for version in stable:
        line = baseline["flavour"](version)
        if line in last:
            pairs.add((last[line], version))
        last[line] = version
    return (stable[-1] if stable else None), pairs


def report(title, components, baseline, show_pairs):
    neighbours, paired, lost, gained, changes = 0, [0, 0], [], [], []
    for name, dates, release in components:
        ordered = sort_versions(dates)
        history = History(ordered, dates.get, release)
        old_latest, old_pairs = before(baseline, ordered)
        new_pairs = set(history.neighbours(history.stable))
        # Both sides are judged on the same versions: every stable release but the first.
        followers = set(history.stable[1:])
        neighbours += len(followers)
        for side, pairs in enumerate((old_pairs, new_pairs)):
            paired[side] += len(followers & {new for _, new in pairs})
        lost += [f"{name} {old} > {new}" for old, new in sorted(old_pairs - new_pairs)]
        gained += [f"{name} {old} > {new}" for old, new in sorted(new_pairs - old_pairs)]
        if old_latest != history.highest_stable:
            both = old_latest, history.highest_stable
            dated = (f"{each} ({(iso(dates.get(each)) or 'undated')[:10]})" for each in both)
            changes.append(f"{name} {' > '.join(dated)}")
    print(f"{title}: {len(components):,} components, {neighbours:,} releases that follow another")
    shares = (f"{count:,} ({count / max(neighbours, 1):.2%})" for count in paired)
    print("  paired before: {}, after: {}".format(*shares))
    for heading, lines, is_shown in (
        ("pairs lost", lost, show_pairs),
        ("pairs gained", gained, show_pairs),
        ("changes in latest stable", changes, True),
    ):
        print(f"  {heading}: {len(lines):,}")
        for line in lines if is_shown else ():
            print(f"    {line}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("baseline", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    parser.add_argument("--pairs", action="store_true")
    options = parser.parse_args()
    baseline = runpy.run_path(str(options.baseline / "mavenscan/maven/version.py"))
    for source in options.sources:
        if ".csv" in source.suffixes:
            components = from_history(source)
        else:
            files = sorted(source.rglob("*.xml")) if source.is_dir() else [source]
            components = [*from_metadata(files)]
        report(source.name, components, baseline, options.pairs)
    plugins = [*jenkins_plugins()]
    report("Generated Jenkins plugins", plugins, baseline, False)


if __name__ == "__main__":
    main()
