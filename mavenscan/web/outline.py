"""Lays a dependency tree out as nested lists, without recursion, since a tree can be very deep."""

from collections import Counter
from dataclasses import dataclass

from mavenscan.maven.resolution import Node, Omitted, Tree

# A tree with more nodes starts with only the direct dependencies showing.
MOST_OPEN = 40
# Deeper levels are listed at this depth, or a phone would have no room left for their names.
DEEPEST = 12


@dataclass(frozen=True, slots=True)
class Row:
    node: Node
    # For a dependency that lost: why, and the version that won.
    lost: str | None
    winner: str | None
    # Its group differs from its parent's.
    has_new_group: bool
    # How many rows it hides when it is closed, and whether it starts open.
    below: int
    is_open: bool
    # How many nested lists end after it.
    closes: int


def rows(tree: Tree, *, with_lost: bool, all_open: bool) -> list[Row]:
    """Duplicates of a winning version are left out. They are many, and tell nothing new."""
    entries = [
        entry
        for entry in (tree.with_omitted() if with_lost else tree.nodes)
        if not isinstance(entry, Omitted) or entry.reason != "duplicate"
    ]
    nodes = [entry.node if isinstance(entry, Omitted) else entry for entry in entries]
    depths = [min(node.depth, DEEPEST) for node in nodes]
    below: Counter[int] = Counter()
    ancestors: list[int] = []
    for index, depth in enumerate(depths):
        del ancestors[depth - 1 :]
        below.update(ancestors)
        ancestors.append(index)

    laid_out = []
    for index, (entry, node, depth) in enumerate(zip(entries, nodes, depths, strict=True)):
        lost = entry if isinstance(entry, Omitted) else None
        winner = tree.nodes[lost.winner].version if lost and lost.winner is not None else None
        parent = None if node.parent is None else tree.nodes[node.parent]
        following = depths[index + 1] if index + 1 < len(depths) else 1
        laid_out.append(
            Row(
                *(node, lost.reason if lost else None, winner),
                has_new_group=parent is None or parent.group_id != node.group_id,
                below=below[index],
                is_open=all_open or depth == 1 or len(nodes) <= MOST_OPEN,
                closes=max(depth - following, 0),
            )
        )
    return laid_out
