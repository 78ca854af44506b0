"""The Java version and the operating system that profiles are activated for."""

import re
from dataclasses import dataclass
from typing import Self

from mavenscan.errors import BadInput

# What a JVM reports as os.name and os.version.
_SYSTEMS = {
    "linux": ("Linux", "6.0"),
    "mac": ("Mac OS X", "14.0"),
    "windows": ("Windows 11", "10.0"),
    "freebsd": ("FreeBSD", "14.0"),
    "solaris": ("SunOS", "5.11"),
    "aix": ("AIX", "7.3"),
}
_SYSTEM_ALIASES = {"macos": "mac", "macosx": "mac", "osx": "mac", "darwin": "mac", "win": "windows"}
_ARCH_ALIASES = {"x86_64": "amd64", "x64": "amd64", "arm64": "aarch64"}
_JAVA = re.compile(r"(?:1\.)?([1-9][0-9]{0,2})((?:\.[0-9]{1,4}){0,3}(?:_[0-9]{1,4})?)")
_OS = re.compile(r"([a-z]+)(?:[-/:]([a-z0-9_]+))?")


@dataclass(frozen=True, slots=True)
class Environment:
    """An imagined machine. Nothing about the real one enters a POM."""

    java: str = "17"
    os: str = "linux"
    arch: str = "amd64"

    @classmethod
    def parse(cls, java: str | None = None, os: str | None = None) -> Self:
        """Read `--java` (8, 1.8, 21.0.2) and `--os` (linux, windows, mac-aarch64)."""
        return cls(_java_version(java or "17"), *_system(os or "linux"))

    def system_properties(self) -> dict[str, str]:
        """The properties that this machine's JVM would give Maven."""
        name, version = _SYSTEMS[self.os]
        parts = self.java.split(".")
        return {
            "java.version": self.java,
            "java.specification.version": ".".join(parts[: 2 if parts[0] == "1" else 1]),
            "java.home": "/nonexistent/jdk",
            "os.name": name,
            "os.arch": "x86_64" if (self.os, self.arch) == ("mac", "amd64") else self.arch,
            "os.version": version,
        }


def _java_version(text: str) -> str:
    if not (found := _JAVA.fullmatch(text.strip())):
        raise BadInput(f"{text!r} is not a Java version, such as 8, 17 or 21.0.2")
    feature, update = found.groups()
    # Up to Java 8, a JVM calls itself 1.8.0.
    return f"1.{feature}{update or '.0'}" if int(feature) <= 8 else feature + update


def _system(text: str) -> tuple[str, str]:
    found = _OS.fullmatch(text.lower().replace(" ", ""))
    if not found or (name := _SYSTEM_ALIASES.get(found[1], found[1])) not in _SYSTEMS:
        raise BadInput(
            f"{text!r} is not an operating system. Use one of {', '.join(_SYSTEMS)}."
            " A processor may follow, as in mac-aarch64."
        )
    arch = found[2] or "amd64"
    return name, _ARCH_ALIASES.get(arch, arch)
