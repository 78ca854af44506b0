"""When to visit again. Nothing here does I/O or reads a clock."""

from mavenscan.errors import BadInput
from mavenscan.planning.fixed import Fixed
from mavenscan.planning.index_planner import IndexPlanner
from mavenscan.planning.pace import Pace
from mavenscan.planning.plan import SIBLINGS, Plan, Policy
from mavenscan.planning.planner import Planner

__all__ = ["SIBLINGS", "Pace", "Plan", "Policy", "policy"]


def policy(name: str, pace: Pace) -> Policy:
    """The rule that plans a crawl's checks."""
    if name == "planner":
        if pace.outlook and not pace.outlook.is_stale:
            return IndexPlanner(pace.outlook, pace.checks_per_year)
        return Planner(pace)
    if name == "fixed":
        return Fixed()
    raise BadInput(f"{name!r} is not a planning policy: choose 'planner' or 'fixed'")
