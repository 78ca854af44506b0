"""What changes between two trees."""

from dataclasses import dataclass
from typing import Literal

from mavenscan.maven.resolution.results import Node, Tree
from mavenscan.maven.version import version_key


@dataclass(frozen=True, slots=True)
class Change:
    """One artifact's path in the old tree and in the new. It is empty where the artifact is not."""

    old_path: tuple[Node, ...]
    new_path: tuple[Node, ...]

    @property
    def old(self) -> Node | None:
        return self.old_path[-1] if self.old_path else None

    @property
    def new(self) -> Node | None:
        return self.new_path[-1] if self.new_path else None

    @property
    def path(self) -> tuple[Node, ...]:
        """The path that brings the artifact now, or that brought a removed one."""
        return self.new_path or self.old_path

    @property
    def direction(self) -> Literal["up", "down"] | None:
        """Which way the version moved, if it did."""
        if self.old is None or self.new is None:
            return None
        old, new = version_key(self.old.resolved_version), version_key(self.new.resolved_version)
        return "up" if old < new else "down" if new < old else None


@dataclass(frozen=True, slots=True)
class Difference:
    """Each list is in classpath order. `changed` means another version, another scope, or both."""

    added: tuple[Change, ...]
    removed: tuple[Change, ...]
    changed: tuple[Change, ...]


def diff(old: Tree, new: Tree) -> Difference:
    """Compare two trees. Artifacts match by group, artifact, extension and classifier."""
    before, after = _by_artifact(old), _by_artifact(new)
    return Difference(
        added=tuple(Change((), new.path(node)) for key, node in after.items() if key not in before),
        removed=tuple(
            Change(old.path(node), ()) for key, node in before.items() if key not in after
        ),
        changed=tuple(
            Change(old.path(was), new.path(node))
            for key, node in after.items()
            if (was := before.get(key))
            and (was.resolved_version, was.scope) != (node.resolved_version, node.scope)
        ),
    )


def _by_artifact(tree: Tree) -> dict[tuple[str, str, str, str], Node]:
    return {(n.group_id, n.artifact_id, n.extension, n.classifier): n for n in tree.nodes}
