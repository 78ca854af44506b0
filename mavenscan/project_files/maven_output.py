"""The output of `mvn dependency:list` or `dependency:tree`, from a terminal, a log or a file."""

import re

from mavenscan.errors import BadInput
from mavenscan.project_files.contents import Dependency, Kind, ProjectFile

_HEADING = "The following files have been resolved"
# A CI server may put a time before the level.
_LEVEL = re.compile(r"^.{0,60}?\[(INFO|WARNING|WARN|ERROR|DEBUG)\]", re.M)
_BRANCH = re.compile(r"^[|\s]{0,200}[+\\]- [\w.-]+:", re.M)
_NAME = r"[\w.+-]++"
_SCOPE = r"(?:compile|provided|runtime|test|system)(?![\w.+-])"
# GROUP:ARTIFACT:TYPE[:CLASSIFIER]:VERSION[:SCOPE], then perhaps a file, "(optional)" or a module.
_ARTIFACT = re.compile(
    rf"[|\s]*+(?:[+\\]- )?({_NAME}):({_NAME}):{_NAME}:(?:{_NAME}:(?!{_SCOPE}))?({_NAME})"
    rf"(?::({_SCOPE})(?::.*)?|:[/\\].*)?(?:\s+(?:\(|--).*)?"
)
_MODULE_BANNER = re.compile(r"-+< (\S+) >-+")
_GOAL = re.compile(r"dependency[\w-]*:[\w.-]+:(?:list|tree|resolve)\b")


def is_maven_output(text: str) -> bool:
    return _HEADING in text or bool(_LEVEL.search(text) or _BRANCH.search(text))


def read_maven_output(name: str, text: str) -> ProjectFile:
    if "BUILD FAILURE" in text:
        raise BadInput(
            f"{name} is the output of a Maven build that failed, so it may be incomplete"
        )
    found, is_tree = [], _HEADING not in text
    modules = set(_MODULE_BANNER.findall(text))
    for line in text.split("\n"):
        level = _LEVEL.match(line)
        rest = line[level.end() :] if level else line
        if (level and level[1] != "INFO") or not (artifact := _ARTIFACT.fullmatch(rest.rstrip())):
            continue
        group_id, artifact_id, version, scope = artifact.groups()
        if is_tree and not scope:
            # The root of a tree is the project.
            modules.add(f"{group_id}:{artifact_id}")
        elif scope != "system":
            found.append(Dependency.of(group_id, artifact_id, version))
    if not found and is_tree and not _GOAL.search(text):
        raise BadInput(f"{name} looks like a log, but not that of `mvn dependency:list`")
    outside = (each for each in found if str(each.component) not in modules)
    return ProjectFile(name, Kind.MAVEN_OUTPUT, tuple(outside))
