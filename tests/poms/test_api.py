"""Trees, differences, classpaths and dependents through `mavenscan.api`."""

import re
from pathlib import Path

import pytest

from mavenscan.api import BadInput, Catalog, Unresolved
from tests.support import CHECKOUT


@pytest.fixture
def catalog(store, shop):
    with Catalog(store.fill(shop).where) as catalog:
        yield catalog


def test_trees(catalog, my_project):
    tree = catalog.tree("org.shop:app:1.0", scope="compile")
    assert [node.artifact_id for node in tree.nodes] == ["app", "web", "json", "log"]
    trees = catalog.trees(["org.shop:app", my_project, "org.new:lib:1"])
    assert [(each.root.artifact_id, each.status) for each in trees] == [
        *(("app", "ok"), ("all", "ok"), ("core", "ok"), ("ui", "ok")),
        ("lib", "unfetched"),
    ]
    with pytest.raises(BadInput, match="not a scope"):
        catalog.tree("org.shop:app", scope="all")


def test_differences(catalog, my_project):
    [removed] = catalog.diff("org.shop:app:1.0", "org.shop:app:2.0").removed
    assert [node.artifact_id for node in removed.path] == ["app", "web", "json"]
    [changed] = catalog.diff(my_project / "core", upgrades=["org.shop:log:2.0"]).changed
    assert (changed.old.version, changed.new.version, changed.direction) == ("1.0", "2.0", "up")
    with pytest.raises(Unresolved, match=r"org\.shop:app:9") as raised:
        catalog.diff("org.shop:app:1.0", "org.shop:app:9")
    assert raised.value.tree.status == "unfetched"


def test_classpaths_and_dependents(catalog, shop):
    paths = catalog.classpath("org.shop:web:2.0", "jars")
    names = ("web/2.0/web-2.0", "log/1.0/log-1.0", "yaml/1.0/yaml-1.0")
    assert paths == [Path(f"jars/org/shop/{name}.jar") for name in names]
    dependents = catalog.dependents("org.shop:log", range="(,2)")
    assert [(each.artifact_id, each.version) for each in dependents] == [
        ("web", "1.0"),
        ("web", "2.0"),
    ]
    assert catalog.coverage().poms_read == len(shop.gavs())


def test_the_manuals_example(store, shop, monkeypatch, capsys):
    monkeypatch.setenv("MAVENSCAN_DATABASE", store.fill(shop).where)
    page = (CHECKOUT / "docs/python-api.md").read_text()
    exec(re.findall(r"```python\n(.*?)```", page, re.S)[1], {})
    assert capsys.readouterr().out.splitlines() == [
        "ok ['app', 'web', 'log', 'yaml', 'db']",
        *("app 1.0 2.0", "web 1.0 2.0", "log 2.0 1.0", "db 1.1 1.1"),
    ]
