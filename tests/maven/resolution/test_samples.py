"""Real POMs from Central, and invented probes, against the answers that Maven gave for them."""

import gzip
import json
import tarfile

import pytest

from mavenscan.maven.resolution import Gav, Resolver
from tests.maven.resolution.oracle import rows
from tests.maven.resolution.poms import Layout
from tests.support import needs

pytestmark = pytest.mark.slow


def source(name):
    with tarfile.open(needs.shared(f"resolution/{name}.tar.gz")) as archive:
        files = {
            member.name.removeprefix("./"): archive.extractfile(member).read()
            for member in archive
            if member.isfile()
        }
    return Layout(files.get)


def answers(name):
    path = needs.shared(f"resolution/{name}")
    with gzip.open(path) if path.suffix == ".gz" else path.open() as lines:
        for answer in map(json.loads, lines):
            yield Gav(*answer["root"].split(":")), answer


def is_same(tree, answer):
    nodes = [[*node.values()] for node in answer["nodes"] or ()]
    named = {(e["kind"], e["pom"]) for e in answer["errors"] if e["kind"] != "fatal"}
    problems = {problem[:2] for problem in tree.problems if problem.kind != "fatal"}
    return (tree.status, rows(tree), problems) == (answer["status"], nodes, named)


@pytest.fixture(scope="module")
def central():
    return Resolver(source("central"))


def test_the_probes_equal_mavens():
    resolver = Resolver(source("probes"))
    same = {
        str(r): is_same(resolver.tree(r), answer) for r, answer in answers("probes-trees.jsonl")
    }
    assert [root for root in same if not same[root]] == []
    assert len(same) == 62


def test_the_real_dependencies_and_trees_equal_mavens(central):
    different, count = [], 0
    # Models come first, since that leaves the trees nothing to parse.
    for root, answer in answers("central-dependencies.jsonl.gz"):
        model = central.model(root)
        ours = [[*entry[:8], [*entry.exclusions]] for entry in model.dependencies]
        theirs = [[*entry.values()] for entry in answer["dependencies"] or ()]
        if (model.status, ours) != (answer["status"], theirs):
            different.append(f"the model of {root}")
    for root, answer in answers("central-trees.jsonl.gz"):
        count += 1
        if not is_same(central.tree(root), answer):
            different.append(f"the tree of {root}")
    assert (different, count) == ([], 5107)
