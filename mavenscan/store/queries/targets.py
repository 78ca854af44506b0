"""Which repository and path a user's words mean."""

from mavenscan.errors import BadInput
from mavenscan.maven.repository import CENTRAL, GOOGLE, Repository
from mavenscan.maven.target import Target
from mavenscan.store import repositories
from mavenscan.store.database import Transaction


class Resolver:
    """A URL names its own repository. Other targets are in the one that was asked for, else the
    configured one, else the database's only one, else Central."""

    def __init__(
        self, tx: Transaction, asked: Repository | None, configured: Repository | None
    ) -> None:
        known = [stored.address for stored in repositories.known(tx)]
        only = known[0] if len(known) == 1 else None
        self.default = asked or configured or only or Repository(CENTRAL)
        others = [self.default, *known, Repository(CENTRAL), Repository(GOOGLE)]
        self._candidates = [asked] if asked else sorted(others, key=lambda r: -len(r.url))

    def resolve(self, text: str) -> tuple[Repository, Target]:
        if not text.strip():
            raise BadInput("A target must not be empty")
        repository = self.default
        if "://" in text:
            inside = (each for each in self._candidates if each.path_of(text) is not None)
            repository = next(inside, self.default)
        return repository, Target.parse(text, repository)
