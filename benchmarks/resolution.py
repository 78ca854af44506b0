"""Compares the resolver with Maven 3.9's own libraries, on generated repositories.

    python -m benchmarks.resolution [--roots 20000] [--first-seed 0]

Statuses, nodes and their order, scopes, problems and the POMs that were read must all be equal.
Four roots in ten are resolved as projects, so that their dependency management applies.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import click

from tests.maven.resolution.generator import ROOTS_PER_SEED, Generator
from tests.maven.resolution.oracle import ask_oracle, disagreement
from tests.maven.resolution.poms import Repository

SEEDS_PER_BATCH = 400


@click.command()
@click.option("--roots", default=20_000, show_default=True)
@click.option("--first-seed", default=0, show_default=True)
def main(roots, first_seed):
    seeds = range(first_seed, first_seed + roots // ROOTS_PER_SEED)
    counts = Counter()
    for start in range(0, len(seeds), SEEDS_PER_BATCH):
        compare(seeds[start : start + SEEDS_PER_BATCH], counts)
        print(f"{counts['roots']:,} compared", file=sys.stderr)
    print(
        f"{counts['roots'] - counts['different']:,} of {counts['roots']:,} trees equal Maven's: "
        f"{counts['ok']:,} ok, {counts['incomplete']:,} incomplete and {counts['failed']:,} "
        f"failed, with {counts['nodes']:,} nodes.\n"
        f"Of {counts['fetched']:,} files fetched for the trees that did not fail, Maven does not "
        f"read {counts['needless']:,}."
    )
    sys.exit(counts["different"] > 0)


def compare(seeds, counts):
    repository = Repository()
    roots = [root for seed in seeds for root in Generator(repository, seed).generate()]
    with tempfile.TemporaryDirectory() as scratch:
        answers = ask_oracle(repository, roots, Path(scratch))
    for (root, is_project), answer in zip(roots, answers, strict=True):
        fetched = set()
        if fault := disagreement(repository, root, is_project, answer, fetched):
            print(f"{root}: {fault}", flush=True)
        counts.update({answer["status"]: 1}, roots=1, different=bool(fault))
        counts.update(nodes=len(answer["nodes"]))
        if answer["status"] != "failed":
            counts.update(fetched=len(fetched), needless=len(fetched - set(answer["read"])))


if __name__ == "__main__":
    main()
