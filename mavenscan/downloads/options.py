"""The arguments that say where files go, and which and how many of them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from mavenscan.crawl.arguments import switch
from mavenscan.errors import BadInput

OPTIONS = ("dest", "classifiers", "dry_run", "max_bytes")

_CLASSIFIER = re.compile(r"(\w[\w.+-]*)(?::(\w[\w.]*))?", re.ASCII)
_SIZE = re.compile(r"(\d{1,18}(?:\.\d+)?) ?(?:([kmgt])(i)?)?b?", re.ASCII)


@dataclass(frozen=True, slots=True)
class Kind:
    """One of a version's files. The POM and the main file have no classifier."""

    extension: str
    classifier: str = ""


@dataclass(frozen=True, slots=True)
class Options:
    dest: Path
    classifiers: tuple[Kind, ...]
    dry_run: bool
    max_bytes: int | None

    @classmethod
    def parse(cls, given: Mapping[str, str]) -> Self:
        if not (dest := given.get("dest", "").strip()):
            raise BadInput("Name the folder to download into: -a dest=FOLDER")
        try:
            folder = Path(dest).expanduser().resolve()
        except (RuntimeError, OSError) as error:
            raise BadInput(f"dest: {dest!r} cannot be used: {error}") from None
        words = given.get("classifiers", "").replace(",", " ").split()
        return cls(
            folder,
            tuple(dict.fromkeys(map(_classifier, words))),
            switch(given, "dry_run"),
            _size(given["max_bytes"]) if "max_bytes" in given else None,
        )


def _classifier(word: str) -> Kind:
    if not (found := _CLASSIFIER.fullmatch(word)):
        raise BadInput(f"classifiers: {word!r} is not like sources, or with an extension dist:zip")
    return Kind(found[2] or "jar", found[1])


def _size(text: str) -> int:
    size = 0
    if found := _SIZE.fullmatch(text.strip().lower()):
        power = " kmgt".index(found[2] or " ")
        size = round(float(found[1]) * (1024 if found[3] else 1000) ** power)
    if not size:
        raise BadInput(f"max_bytes: {text!r} is not a size above 0, like 5000000, 500MB or 2GiB")
    return size
