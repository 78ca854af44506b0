"""Picks a project's dependencies from its effective models."""

from collections.abc import Sequence

from mavenscan.errors import BadInput
from mavenscan.maven.resolution import EffectiveModel
from mavenscan.project_files.contents import Dependency


def declared_in(models: Sequence[EffectiveModel]) -> list[Dependency]:
    """All that a project and its modules take from a repository and choose the version of.

    That is their dependencies, their own dependency management, their BOMs and their parents.
    """
    if problems := [each.message for model in models for each in model.problems]:
        raise BadInput("\n".join(dict.fromkeys(problems)))
    own = {model.gav.component for model in models}
    found: dict[Dependency, None] = {}
    for model in models:
        entries = (*model.dependencies, *model.managed)
        names = [each[:3] for each in entries if each.scope != "system"]
        # A parent or a BOM that was not read from a repository is part of the project.
        names += [each for each in (model.parent, *model.boms) if each and each in model.used]
        for name in names:
            # Maven ignores a managed entry with an undefined property, unless something uses it.
            if "${" not in name[0] + name[1]:
                found[Dependency.of(*name)] = None
    return [each for each in found if each.component not in own]
