"""Makes the versions of a generated repository depend on each other."""

import random
from dataclasses import replace

from mavenscan.sample.model import Component, Dependency
from mavenscan.sample.repository import SampleRepository

LICENSES = ["Apache-2.0", "Apache-2.0", "MIT", "BSD-3-Clause", "EPL-2.0"]
SCOPES = ["", "", "", "", "", "runtime", "test"]


def add_dependencies(repository: SampleRepository, rng: random.Random) -> None:
    """Each component uses a few of those before it, so there are conflicts but no cycles.

    A release asks for the versions that were newest on its day, as its authors would have.
    """
    libraries: list[Component] = []
    for component in repository.components.values():
        used = rng.sample(libraries, min(len(libraries), rng.choice([0, 1, 2, 3, 4])))
        scopes = [rng.choice(SCOPES) for _ in used]
        license = rng.choice(LICENSES)
        for version, release in component.releases.items():
            dependencies = [
                Dependency(library.group, library.artifact, newest, scope)
                for library, scope in zip(used, scopes, strict=True)
                if (newest := _newest(library, release.at))
            ]
            component.releases[version] = replace(
                release,
                dependencies=dependencies,
                name=component.artifact.replace("-", " ").title(),
                licenses=[license],
                scm=f"https://git.example/{component.artifact}",
            )
        if all(release.packaging != "pom" for release in component.releases.values()):
            libraries.append(component)


def _newest(library: Component, at: int) -> str | None:
    earlier = [release for release in library.releases.values() if release.at <= at]
    return earlier[-1].version if earlier else None
