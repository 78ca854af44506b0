"""Finds the credentials for a private repository, in the environment or in ~/.netrc."""

import netrc
import os
from base64 import b64encode
from pathlib import Path
from urllib.parse import urlsplit

from mavenscan.config import SECRETS, Config
from mavenscan.errors import BadInput
from mavenscan.maven.repository import CENTRAL_HOST, GOOGLE, Repository


def authorization_for(repository: Repository, config: Config, first: Repository) -> str | None:
    """The value of the Authorization header for a repository's requests, if it needs one.

    The variables name no host. They are for MAVENSCAN_REPOSITORY's, or else for that of the first
    repository that the crawl was given.
    """
    has_variables = repository.host == (config.repository or first).host
    return (_from_environment(repository) if has_variables else None) or _from_netrc(repository)


def _from_environment(repository: Repository) -> str | None:
    if repository.host == CENTRAL_HOST or repository.url == GOOGLE:
        return None
    username, password, token = (os.environ.get(name, "") for name in SECRETS)
    if token := token.strip():
        if not (token.isascii() and token.isprintable()):
            raise BadInput("MAVENSCAN_TOKEN must be one line of plain text")
        return f"Bearer {token}"
    if bool(username) != bool(password):
        raise BadInput("Set both MAVENSCAN_USERNAME and MAVENSCAN_PASSWORD, or neither")
    return _basic(username, password) if username else None


def _from_netrc(repository: Repository) -> str | None:
    file = Path(os.environ.get("NETRC") or Path.home() / ".netrc")
    try:
        # By name only: a `default` entry would send its password to every repository.
        entry = netrc.netrc(file).hosts.get(urlsplit(repository.url).hostname or "")
    except FileNotFoundError:
        return None
    except netrc.NetrcParseError as error:
        # The error's own text can quote a password.
        raise BadInput(f"{file} cannot be understood near line {error.lineno}") from None
    except OSError as error:
        raise BadInput(f"{file} cannot be read: {error.strerror}") from None
    return _basic(entry[0], entry[2] or "") if entry else None


def _basic(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode()).decode()
