"""The faults that a simulated history chooses from: a kind of answer, on a scope, for a while."""

from dataclasses import replace

from mavenscan.sample import Reply, habits

REPLIES = {
    "403": Reply(403),
    "404": Reply(404),
    "401": Reply(401),
    "429": Reply(429),
    "429 for 1 s": Reply(429, headers={"Retry-After": "1"}),
    "429 for 2 hours": Reply(429, headers={"Retry-After": "7200"}),
    "503 for 3 s": Reply(503, headers={"Retry-After": "3"}),
    "500": Reply(500),
    "a page with 200": habits.ACCESS_DENIED,
    "a dropped connection": Reply(drop=True),
    "silence": Reply(stall=True),
}
KINDS = (*REPLIES, "a cut body", "a body cut without a length", "an unmounted volume")
SCOPES = ("the host", "the host", "listings", "all but the root", "one component", "any request")
# No client can tell these from a deletion, if the rest of the repository answers well.
LIKE_A_DELETION = ("404", "a page with 200", "401", "403", "an unmounted volume")
LASTING = 1000


class Fault:
    def __init__(self, chance, server):
        self._chance, self._server = chance, server
        self._kind, self._scope = chance.choice(KINDS), chance.choice(SCOPES)
        # It lets some requests through first, and may pass by itself.
        self._first = len(server.log) + chance.choice((0, 0, 1, 3, 6))
        self._most, self.hits = chance.choice((1, 3, LASTING, LASTING, LASTING)), 0
        components = server.repository.components
        self._component = chance.choice(sorted(components))
        hidden = [self._component] if self._scope == "one component" else []
        # A fault that comes and goes can spare every witness.
        if self._scope == "any request" or self._most < LASTING:
            hidden = components
        is_like = self._kind in LIKE_A_DELETION
        self.hides = {(components[at].group, components[at].artifact) for at in hidden if is_like}

    def __str__(self):
        where = self._component if self._scope == "one component" else self._scope
        return f"{self._kind} for {where}, after request {self._first}, at most {self._most}"

    def intercept(self, request):
        server = self._server
        if len(server.log) <= self._first or self.hits >= self._most or not self._covers(request):
            return None
        self.hits += 1
        if self._kind in REPLIES:
            return REPLIES[self._kind]
        if self._kind == "an unmounted volume":
            return habits.unmounted(server)(request)
        whole = server.answer(request)
        if whole.status != 200:
            return whole
        at = self._chance.randrange(1, len(whole.body))
        return replace(whole, cut=at, unsized=self._kind != "a cut body")

    def _covers(self, request):
        match self._scope:
            case "listings":
                return habits.covers("listings", request)
            case "all but the root":
                return bool(request.path)
            case "one component":
                return request.path.startswith(self._component)
            case "any request":
                return self._chance.random() < 0.4
        return True
