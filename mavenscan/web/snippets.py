"""The lines that declare a version as a dependency, for Maven and for Gradle."""

import re
from xml.sax.saxutils import escape

from mavenscan.maven.files import main_extension
from mavenscan.maven.resolution import Gav
from mavenscan.text import printable


def maven(gav: Gav, packaging: str | None) -> str:
    values = dict(zip(("groupId", "artifactId", "version"), gav, strict=True))
    if (extension := main_extension(packaging) or "pom") != "jar":
        values["type"] = extension
    lines = (f"  <{tag}>{escape(printable(text))}</{tag}>" for tag, text in values.items())
    return "\n".join(["<dependency>", *lines, "</dependency>"])


def gradle(gav: Gav) -> str:
    """Kotlin and Groovy both read this form. In both, "$" in a string would start code."""
    name = re.sub(r'[\\"$]', r"\\\g<0>", printable(str(gav)))
    return f'implementation("{name}")'
