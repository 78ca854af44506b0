"""Turns the model builder's model into the `EffectiveModel` that callers see."""

import posixpath
from collections.abc import Iterable

from mavenscan.maven.pom.effective import Model
from mavenscan.maven.pom.model import Dependency
from mavenscan.maven.pom.source import Gav
from mavenscan.maven.pom.trace import Trace
from mavenscan.maven.resolution.artifact import conflict_key, is_true
from mavenscan.maven.resolution.results import DirectDependency, EffectiveModel, Problem, Status


def summarize(gav: Gav, model: Model, trace: Trace) -> EffectiveModel:
    get = model.draft.fields.get
    parent = Gav(get("parent.groupId", ""), get("parent.artifactId", ""), get("parent.version", ""))
    return EffectiveModel(
        gav,
        "ok",
        used=(*trace.used,),
        dependencies=direct_dependencies(model.dependencies),
        packaging=get("packaging"),
        name=get("name") or None,
        description=get("description") or None,
        url=_normalized(get("url")),
        licenses=model.draft.licenses,
        source_url=_normalized(get("scm.url")),
        parent=parent if all(parent) else None,
    )


def without_content(gav: Gav, problem: Problem | None, trace: Trace) -> EffectiveModel:
    """The answer for a POM that has a problem, or else that waits for a file."""
    if problem is None:
        return EffectiveModel(gav, "unfetched", wanted=(*trace.wanted,), used=(*trace.used,))
    status: Status = "failed" if problem.kind == "fatal" else "incomplete"
    return EffectiveModel(gav, status, (problem._replace(path=(gav,)),), used=(*trace.used,))


def direct_dependencies(dependencies: Iterable[Dependency]) -> tuple[DirectDependency, ...]:
    return tuple(map(_direct, dependencies))


def _direct(dependency: Dependency) -> DirectDependency:
    group_id, artifact_id, extension, classifier = conflict_key(dependency)
    return DirectDependency(
        group_id,
        artifact_id,
        dependency.version or "",
        classifier,
        extension,
        dependency.type,
        dependency.scope or "compile",
        is_true(dependency.optional),
        tuple(map(":".join, dict.fromkeys(dependency.exclusions))),
    )


def _normalized(url: str | None) -> str | None:
    """Resolve each "/../", which a module beside its parent brings into an inherited URL."""
    if not url or "/../" not in url:
        return url or None
    scheme, separator, path = url.rpartition("://")
    return scheme + separator + posixpath.normpath(path) + "/" * path.endswith("/")
