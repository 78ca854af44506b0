"""A spider's arguments, checked."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Self

from mavenscan.config import suggestion, whole_number
from mavenscan.errors import BadInput
from mavenscan.maven.coordinates import Coordinates
from mavenscan.maven.repository import CENTRAL, Repository
from mavenscan.maven.target import Target

COMMON = {
    "repo": "The repository: central, google or a base URL.",
    "path": "Keep to one group, GROUP:ARTIFACT, path or URL.",
    "limit": "Stop after this many requests.",
    "force": "1 does the work again, even if it is not due.",
    "deltafetch_reset": "The same as force.",
    "rationed": "1 counts listings against Central's daily ration, even with a path.",
}
# Like `limit` and `force`, these belong to one run and not to its job.
_OF_ONE_RUN = ("dry_run", "max_bytes", "accept_deletions", "missing")
_SWITCHES = {"1": True, "true": True, "yes": True, "on": True}
_SWITCHES |= {"0": False, "false": False, "no": False, "off": False, "": False}


@dataclass(frozen=True, slots=True)
class Arguments:
    repository: Repository
    target: Target
    limit: int | None
    force: bool
    # Whether its listings count against Central's daily ration: without `path`, or on request, for
    # a program that splits a walk of the whole repository into many paths.
    is_rationed: bool
    # Those that only this spider takes.
    options: Mapping[str, str]
    # The rest of `repo=A,B`, which are asked in order for what the first one lacks.
    other_repositories: tuple[Repository, ...] = ()

    @classmethod
    def parse(
        cls,
        given: Mapping[str, str],
        options: Collection[str],
        default: Repository | None,
        takes_several_repositories: bool = False,
    ) -> Self:
        known = [*COMMON, *options]
        for name in given.keys() - known:
            raise BadInput(f"This spider has no argument {name!r}. {suggestion(name, known)}")
        repository, *others = _repositories(given.get("repo"), default)
        if others and not takes_several_repositories:
            raise BadInput("repo: this spider takes one repository. Run it once for each.")
        try:
            limit = whole_number(given["limit"], least=1) if "limit" in given else None
        except ValueError as error:
            raise BadInput(f"limit: {error}") from None
        target = Target.parse(given.get("path", ""), repository)
        return cls(
            repository,
            target,
            limit,
            switch(given, "force") | switch(given, "deltafetch_reset"),
            switch(given, "rationed") or not target.path,
            {name: given[name] for name in options if name in given},
            tuple(others),
        )

    @property
    def job_options(self) -> dict[str, str]:
        return {name: text for name, text in self.options.items() if name not in _OF_ONE_RUN}

    def of_job(self) -> dict[str, str]:
        """What a job is about, in one spelling."""
        path = self.target.path
        named = str(Coordinates.at(path)) if self.target.is_component else path
        urls = ",".join(each.url for each in (self.repository, *self.other_repositories))
        return {"repo": urls, "path": named, **self.job_options}


def _repositories(text: str | None, default: Repository | None) -> list[Repository]:
    if text is None:
        return [default or Repository(CENTRAL)]
    # A comma can also be a part of a URL's path.
    names = re.split(r",\s*(?=https?://|(?:central|google)\s*(?:,|$))", text, flags=re.IGNORECASE)
    return list(dict.fromkeys(map(Repository.parse, names)))


def switch(given: Mapping[str, str], name: str) -> bool:
    text = given.get(name, "").strip().lower()
    if text not in _SWITCHES:
        raise BadInput(f"{name}: {given[name]!r} is neither 1 nor 0")
    return _SWITCHES[text]
