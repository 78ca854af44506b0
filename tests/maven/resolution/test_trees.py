"""What the resolver tells beyond Maven's nodes: what it wants, what lost, and what changed."""

import pytest

from mavenscan.errors import BadInput
from mavenscan.maven.pom.cache import Cache
from mavenscan.maven.pom.trace import Trace
from mavenscan.maven.resolution import Environment, Omitted, Resolver, diff
from tests.maven.resolution.poms import (
    POM,
    Fetching,
    Repository,
    bom,
    dependencies,
    dependency,
    gav,
    managed,
    modules,
    outline,
    parent,
    profile,
    properties,
    relocation,
    tags,
)


@pytest.fixture
def repository():
    return Repository().leaves("x x:2 x:3 y z").listed("x", ["1", "2", "3"])


def fetched(repository):
    source = Fetching(repository)
    resolver = Resolver(source)
    return source, source.until_done(lambda: resolver.tree(gav("r")))


def test_a_whole_level_is_wanted_at_once_and_nothing_that_maven_skips(repository):
    skipped = dependency("t", scope="test"), dependency("o", optional="true")
    repository.add(
        "r", parent("p"), dependencies(dependency("a", without=[("g", "z")]), "b", *skipped)
    )
    repository.add("p", POM, managed(bom("m"), bom("n"))).add("m", POM).add("n", POM)
    repository.add("a", dependencies("x:RELEASE", "z", "lost", "odd:${unknown}")).add("b")
    source, tree = fetched(repository)
    assert source.rounds == [
        ["g:r:1"],
        ["g:p:1"],
        ["g:m:1", "g:n:1"],
        ["g:a:1", "g:b:1"],
        ["g:lost:1", "g:x"],
        ["g:x:1"],
    ]
    assert set(tree.used) == source.fetched - {gav("lost")}
    assert (tree.nodes[2].version, tree.nodes[2].resolved_version) == ("RELEASE", "1")


def test_a_range_is_not_fetched_past_a_relocation(repository):
    repository.add("r", dependencies("x:[1,)")).add("x:2", relocation(artifactId="y", version="1"))
    source, tree = fetched(repository)
    assert gav("x:3") not in source.fetched
    assert outline(tree) == "r:1 >x:1"


def test_a_second_tree_asks_the_source_nothing_and_reports_the_same(repository):
    repository.add("r", parent("p"), dependencies("x:[1,2]", "lost")).add("p", POM)
    resolver = Resolver(repository)
    first = resolver.tree(gav("r"))
    repository.files = None
    assert resolver.tree(gav("r")) == first


def test_a_cache_drops_what_was_used_longest_ago():
    cache = Cache(megabytes=1)
    for key in "abc":
        cache.get("a")
        cache.put(key, key, Trace(), size=400_000)
    assert [key for key in "abc" if cache.get(key)] == ["a", "c"]


@pytest.mark.parametrize(
    ("body", "kind", "subject", "words"),
    [
        (dependencies("lost"), "missing", "g:lost:1", "not in the repository"),
        (dependencies("x:-"), "invalid", "g:a:1", "g:x has no version"),
        (parent("x"), "invalid", "g:a:1", "the packaging of g:x:1 is jar"),
        (parent("lost"), "fatal", "g:lost:1", "The parent g:lost:1 is not"),
        (managed(bom("lost")), "fatal", "g:lost:1", "The BOM g:lost:1 is not"),
        (dependencies("x:[5,)"), "fatal", "g:x:[5,)", "no version in the range"),
        (dependencies("x:[5"), "fatal", "g:x:[5", "malformed"),
        (dependencies("x:[2,3]"), "fatal", "g:x:[2,3]", "[1] from g:r:1; [2,3] from g:r:1 > g:a:1"),
    ],
)
def test_a_problem_names_its_subject_and_the_path_to_it(repository, body, kind, subject, words):
    repository.add("r", dependencies("x:[1]", "a")).add("a", body)
    [problem] = repository.tree().problems
    assert (problem.kind, problem.subject, problem.path[:2]) == (
        kind,
        subject,
        (gav("r"), gav("a")),
    )
    assert words in problem.message


def test_the_versions_that_lost_are_told_in_their_places(repository):
    repository.add("r", dependencies("a", "x:2", "y", "b"))
    repository.add("a", dependencies("x", "y", "r:2", "z")).add("b", dependencies("x:[1,3]"))
    tree = repository.tree()
    told = [
        f"({entry.node.gav} {entry.reason} {tree.nodes[entry.winner].version})"
        if isinstance(entry, Omitted)
        else entry.artifact_id
        for entry in tree.with_omitted()
    ]
    assert " ".join(told) == (
        "r a (g:x:1 conflict 2) (g:y:1 duplicate 1) (g:r:2 cycle 1) z x y b (g:x:2 duplicate 2)"
    )
    assert [node.artifact_id for node in tree.path(tree.omitted[0].node)] == ["r", "a", "x"]


def test_a_scope_keeps_its_classpath_with_the_right_parents(repository):
    repository.add("r", dependencies(dependency("a", scope="runtime"), "b", "y"))
    repository.add("a", dependencies("z", "y")).add("b", dependencies("x", "y"))
    tree = repository.tree()
    narrow = tree.in_scope("compile")
    assert outline(narrow) == "r:1 >b:1 >>x:1 >y:1"
    assert [node.parent for node in narrow.nodes] == [None, 0, 1, 0]
    assert [(o.node.parent, o.winner, o.position) for o in narrow.omitted] == [(1, 3, 3)]
    assert [len(tree.classpath(scope)) for scope in ("compile", "runtime")] == [4, 6]


def test_a_diff_tells_each_change_with_its_path(repository):
    repository.add("r", dependencies("a", "y", "b")).add("a", dependencies("x:3")).add("b")
    repository.add("r:2", dependencies("a:2", dependency("y", scope="runtime")))
    repository.add("a:2", dependencies("x:2", "z"))
    changes = diff(repository.tree("r"), repository.tree("r:2"))

    def told(entries):
        return [("/".join(n.artifact_id for n in c.path), c.direction) for c in entries]

    assert told(changes.added) == [("r/a/z", None)]
    assert told(changes.removed) == [("r/b", None)]
    assert told(changes.changed) == [("r", "up"), ("r/a", "up"), ("r/a/x", "down"), ("r/y", None)]


def test_a_model_inherits_its_description_licences_and_urls(repository):
    about = tags(name="Parent", description="Part of ${project.artifactId}", url="https://x.test/")
    licenses = tags(licenses=tags(license=tags(name="${spdx}")) + tags(license=tags(url="u")))
    source = tags(scm=tags(url="https://x.test/git/parent"))
    repository.add("p", modules("../r"), about, licenses, source, properties(spdx="MIT"))
    repository.add("r", parent("p"), tags(packaging="bundle"))
    model = Resolver(repository).model(gav("r"))
    assert (model.name, model.description, model.packaging) == (None, "Part of r", "bundle")
    assert (model.licenses, model.source_url) == (("MIT", "u"), "https://x.test/git/r")


def test_a_parent_can_keep_its_url_as_it_is(repository):
    source = '<scm child.scm.url.inherit.append.path="false"><url>https://x.test/git</url></scm>'
    repository.add("p", POM, source, tags(url="https://x.test/")).add("r", parent("p"))
    model = Resolver(repository).model(gav("r"))
    assert (model.url, model.source_url) == ("https://x.test/r/", "https://x.test/git")


def test_a_relocated_model_has_the_dependencies_of_its_new_name(repository):
    repository.add("r", relocation(artifactId="a"), dependencies("y")).add("a", dependencies("z"))
    model = Resolver(repository).model(gav("r"))
    assert (model.relocation, [d.artifact_id for d in model.dependencies]) == (gav("a"), ["z"])
    assert repository.tree().nodes[0].relocated_from == gav("r")


@pytest.mark.parametrize(
    ("java", "system", "expected"),
    [
        (None, None, "modern unix"),
        ("8", "Windows", "old windows"),
        (" 1.8.0_402 ", "macOS-arm64", "old unix mac arm"),
        ("21.0.2", "linux/aarch64", "modern unix arm"),
    ],
)
def test_profiles_follow_the_chosen_java_and_system(repository, java, system, expected):
    conditions = {
        "old": tags(jdk="1.8"),
        "modern": tags(jdk="[9,)"),
        **{name: tags(os=tags(family=name)) for name in ("unix", "windows", "mac")},
        "arm": tags(os=tags(arch="aarch64")),
    }
    profiles = "".join(profile(when, dependencies(name)) for name, when in conditions.items())
    repository.add("r", tags(profiles=profiles))
    model = Resolver(repository, Environment.parse(java, system)).model(gav("r"))
    assert [entry.artifact_id for entry in model.dependencies] == expected.split()


@pytest.mark.parametrize("choice", [{"java": "new"}, {"java": "0"}, {"os": "plan9"}])
def test_an_unknown_java_or_system_is_refused(choice):
    with pytest.raises(BadInput, match="is not a"):
        Environment.parse(**choice)
