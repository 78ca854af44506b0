"""Tells builds between releases, such as 2.4.0+12-9d41c7e0 beside 2.4.0, from the releases."""

import re
from collections.abc import Sequence
from itertools import groupby

from mavenscan.maven.qualifiers import has_hash, is_jenkins_release, numbers

# A release's number and then a stamp: 1.2+7, 1.2-20190102, 1.2-4-1234567, 2.0.20020914.015953.
_STAMPED = re.compile(
    r"([0-9]{1,6}(?:\.[0-9]{1,6}(?![0-9]))++)"
    r"(?:\+.+|[-_](?:[0-9]+-)?[0-9]{7,}+[-.0-9T]*|\.[0-9]{8}\.[0-9]{6})"
)
_DOTTED = re.compile(r"v?[0-9]+\.[0-9]")


def builds_among(candidates: Sequence[str]) -> set[str]:
    """The builds among versions that are stable by their text, given in ascending order."""
    stamped = {each: match[1] for each in candidates if (match := _STAMPED.fullmatch(each))}
    hashed = {each for each in candidates if has_hash(each) and not is_jenkins_release(each)}
    if len(hashed) == len(candidates) or not (stamped or hashed):
        # Where every version has a hash, those are the releases.
        return set()

    released = {numbers(each) for each in candidates if each not in hashed and each not in stamped}
    # A stamp alone proves little: Jetty's releases are all dated. It takes the release beside it.
    builds = {each for each, number in stamped.items() if numbers(number) in released}
    builds |= {each for each in hashed if not has_number(each) or numbers(each) in released}
    if len({numbers(each) for each in builds & hashed} & released) > 1:
        # This project publishes builds as a habit, so its other hashes are builds too.
        return builds | hashed

    # The other hashes lead up to a number that was never released without one. A project does not
    # move on to a second number without releasing, so there the hashed versions are its releases.
    rest = (each for each in candidates if each not in builds)
    for is_hashed, group in groupby(rest, hashed.__contains__):
        run = list(group)
        if is_hashed and len({numbers(each) for each in run} - {(0,)}) < 2:
            builds.update(run)
    return builds


def has_number(build: str) -> bool:
    """Whether a build says which release it is near. A bare hash or timestamp does not."""
    return bool(_DOTTED.match(build) and numbers(build))
