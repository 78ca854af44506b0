"""The resolver against Maven's own libraries, on generated repositories and on odd POMs."""

from collections import Counter

import pytest

from tests.maven.resolution.generator import Generator
from tests.maven.resolution.oddities import ODD_POMS, add_odd_versions
from tests.maven.resolution.oracle import ask_oracle, disagreement
from tests.maven.resolution.poms import Repository, gav

# The last two have rare cycles: one that Maven cannot settle, and one closed by a relocation.
SEEDS = [*range(25), 68, 436]


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    """For each kind of case: every root, with Maven's answer and how ours differs."""
    repository = Repository().leaves("a a:2 b c")
    for name, body in ODD_POMS.items():
        repository.files[gav(name)] = body
    roots = {
        "generated": [root for seed in SEEDS for root in Generator(repository, seed).generate()],
        "odd": [(gav(name), False) for name in ODD_POMS] + add_odd_versions(repository),
    }
    scratch = tmp_path_factory.mktemp("oracle")
    asked = [root for kind in roots.values() for root in kind]
    answers = dict(zip(asked, ask_oracle(repository, asked, scratch), strict=True))
    return {
        kind: {
            str(root[0]): (answers[root], disagreement(repository, *root, answers[root]))
            for root in roots[kind]
        }
        for kind in roots
    }


def test_every_tree_equals_mavens(compared):
    for results in compared.values():
        assert {root: fault for root, (_, fault) in results.items() if fault} == {}
        statuses = Counter(answer["status"] for answer, _ in results.values())
        assert min(statuses[status] for status in ("ok", "incomplete", "failed")) >= 3
