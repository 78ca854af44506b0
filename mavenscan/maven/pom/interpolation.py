"""Replaces ${expressions} with the values of a model, its properties and the system."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache

from mavenscan.maven.pom.faults import InvalidPom, PastLimit

MAX_NESTING = 64
# For all of one model's expressions together. Real models stay far below it.
MAX_EXPANDED_CHARACTERS = 4_000_000

_PREFIXED = ("${project.", "${pom.")
_CAPITAL = re.compile(r"(?:\A|(?<=\.))[A-Z]")


class Interpolator:
    """Expands the texts of one model. An unknown expression stays as it is written.

    A cycle is noted in `error` and gives an empty text, because Maven also goes on after one.
    """

    def __init__(self, fields: Mapping[str, str], *properties: Mapping[str, str]) -> None:
        """`fields` are the model's own values. Of the `properties`, the first has priority."""
        self._fields = fields
        self._properties = properties
        # Each property's value in the first place that has one.
        self._first: dict[str, str] = {}
        for values in reversed(properties):
            self._first.update(values)
        self._answers: dict[str, str] = {}
        # The names that are being expanded. A field stands here as a tuple of its path.
        self._open: list[str | tuple[str]] = []
        self._room = MAX_EXPANDED_CHARACTERS
        self.error: str | None = None

    def expand(self, text: str) -> str:
        if "${" not in text:
            return text
        # Most texts are one plain property, such as ${junit.version}.
        if text[-1] == "}" and text.startswith("${") and not text.startswith(_PREFIXED):
            value = self._first.get(text[2:-1])
            if value is not None and "${" not in value:
                return value
        try:
            return self._expand(text)
        except InvalidPom as cycle:
            self.error = self.error or str(cycle)
            self._open.clear()
            return ""

    def _expand(self, text: str) -> str:
        parts: list[str] = []
        done = 0
        while (start := text.find("${", done)) >= 0 and (end := text.find("}", start)) >= 0:
            value = self._value(text[start + 2 : end])
            self._room -= len(value)
            if self._room < 0:
                raise PastLimit(
                    f"its properties expand to over {MAX_EXPANDED_CHARACTERS:,} characters"
                )
            parts += text[done:start], value
            done = end + 1
        return "".join(parts) + text[done:]

    def _value(self, name: str) -> str:
        if not self._open and name in self._answers:
            return self._answers[name]
        path, prefixed = _field_path(name)
        if name in self._open or (not prefixed and (path,) in self._open):
            raise InvalidPom(f"${{{name:.80}}} is defined by itself")
        if name not in self._answers:
            self._answers[name] = self._look_up(name, path, prefixed)
        return self._answers[name]

    def _look_up(self, name: str, path: str, prefixed: bool) -> str:
        expression = f"${{{name}}}"
        circular = False
        for value, is_field in self._candidates(name, path, prefixed):
            if "${" not in value:
                return value
            # <version>${project.version}</version> leaves the answer to a later source.
            if expression in value:
                circular = True
                continue
            if len(self._open) >= MAX_NESTING:
                raise PastLimit(f"its properties are nested over {MAX_NESTING} deep")
            # Maven takes ${version} inside the value of ${project.version} for a cycle.
            self._open.append((path,) if is_field and prefixed else name)
            value = self._expand(value)
            self._open.pop()
            return value
        if circular:
            raise InvalidPom(f"{expression:.80} is defined by itself")
        return expression

    def _candidates(self, name: str, path: str, prefixed: bool) -> Iterator[tuple[str, bool]]:
        """The values for a name, in Maven's order, and whether each is a field of the model."""
        if prefixed and path in self._fields:
            yield self._fields[path], True
        name = name.removeprefix(".")
        for properties in self._properties:
            if name in properties:
                yield properties[name], False
        if not prefixed and path in self._fields:
            yield self._fields[path], True


@lru_cache(maxsize=1 << 12)
def _field_path(name: str) -> tuple[str, bool]:
    """The field that a name could mean, and whether the name says so with "project." or "pom."."""
    prefix, _, rest = name.partition(".")
    prefixed = prefix in ("project", "pom")
    # Maven finds a field through its getter, so the first letter may have either case.
    return _CAPITAL.sub(lambda found: found[0].lower(), rest if prefixed else name), prefixed
