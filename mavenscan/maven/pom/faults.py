"""The two ways in which reading a POM stops early. The resolver reports both as problems."""

from mavenscan.errors import FormatError


class InvalidPom(FormatError):
    """Maven would warn about this POM, and go on as if it had no dependencies."""


class PastLimit(FormatError):
    """The input is past one of the limits in docs/resolution.md, so there is no answer."""
