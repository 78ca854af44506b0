"""Seeded repositories that are small, but dense with what makes resolution hard."""

import random

from mavenscan.maven.resolution import Gav
from tests.maven.resolution.poms import (
    POM,
    bom,
    dependencies,
    dependency,
    managed,
    parent,
    profile,
    properties,
    relocation,
    tags,
)

ROOTS_PER_SEED = 10

VERSIONS = ["1", "1.0", "1.1", "1.5-rc1", "2-alpha", "2", "2.0.1", "2.0-sp1", "2_1", "3-SNAPSHOT"]
RANGES = ["[1,)", "[1,2]", "(,2)", "[1,1.1],[2,)", "(1,3)", "[1.*]", "[0, 9)", "[1,2.0.1)"]
SCOPES = [None] * 12 + ["compile", "runtime", "runtime", "runtime", "test", "provided", "odd", ""]
TYPES = [None] * 30 + ["jar", "pom", "test-jar", "war", "ejb", "bundle"]
CONDITIONS = [
    *(tags(jdk=jdk) for jdk in ("17", "1", "!1.8", "[9,)", "(,11]", "[1.8,17)", "[17]", "${java}")),
    *(tags(os=tags(family=family)) for family in ("unix", "windows", "!mac", "Linux", "dos")),
    tags(os=tags(name="linux", arch="amd64", version="regex:6.*")),
    tags(jdk="17", os=tags(arch="!amd64")),
    tags(property=tags(name="!skip")),
    tags(property=tags(name="v")),
    tags(property=tags(name="java.version", value="${java}")),
    tags(property=tags(name="mode", value="!fast")),
    tags(file=tags(missing="/no/such/file")),
    tags(file=tags(exists="/no/such/file")),
    *[tags(activeByDefault="true")] * 5,
]


class Generator:
    """Fills one group. Each seed has its own mix, so some have no cycles or no faults."""

    def __init__(self, repository, seed):
        self.repository = repository
        self.group = f"s{seed}"
        self.random = rng = random.Random(seed)
        self.rate = {
            "cycle": rng.choice([0, 0, 0.03, 0.2]),
            "range": rng.choice([0, 0, 0.04, 0.15]),
            "relocation": rng.choice([0, 0, 0.05, 0.15]),
            "exclusion": rng.choice([0, 0.15, 0.4]),
            "fault": rng.choice([0, 0, 0.01, 0.03]),
        }
        self.names = [f"c{number}" for number in range(rng.choice([5, 8, 12, 20]))]
        self.versions = {name: rng.sample(VERSIONS, rng.randint(1, 4)) for name in self.names}

    def generate(self):
        """Returns the roots, each with whether it is to be resolved as a project."""
        for number in range(3):
            self.add(f"parent{number}", POM, self.ancestry(range(number)), *self.body(0, most=1))
            imports = [
                bom(f"bom{lower}", self.group) for lower in range(number) if self.chance(0.4)
            ]
            imports += [bom("bom2", self.group)] * self.happens("fault")
            self.add(f"bom{number}", POM, self.properties(), self.management(imports, least=3))
        self.repository.listed("parent0", ["1"], self.group)
        for at, name in enumerate(self.names):
            self.repository.listed(name, self.versions[name], self.group)
            for version in self.versions[name]:
                if not self.happens("fault"):
                    self.library(at, f"{name}:{version}")
        roots = []
        for number in range(ROOTS_PER_SEED):
            self.add(f"root{number}", self.ancestry(range(3)), *self.body(0, least=2, most=6))
            roots.append((Gav(self.group, f"root{number}", "1"), number % 3 == 0))
        return roots

    def library(self, at, name):
        body = self.body(at + 1)
        if self.happens("relocation"):
            target = self.target(at + 1) or self.names[at]
            version = self.random.choice(self.versions[target])
            body.append(relocation(artifactId=target, version=version))
        if self.happens("fault"):
            body.append(self.random.choice([tags(name="${project.name}"), "<name/><name/>"]))
        inherits = self.rate["cycle"] or self.chance(0.1)
        self.add(name, self.ancestry(range(3)) if inherits else "", *body)

    def add(self, name, *body):
        self.repository.add(name, *body, group=self.group)

    def ancestry(self, numbers):
        if self.happens("fault") and self.chance(0.3):
            return parent(self.random.choice(["lost", "c0", "parent0:[1,)"]), self.group)
        if not numbers or self.chance(0.6):
            return ""
        name = "parent0:[1,2)" if self.happens("range") else f"parent{self.random.choice(numbers)}"
        return parent(name, self.group)

    def body(self, first, least=0, most=4):
        """`first` is the first component that may be depended on without making a cycle."""
        imports = [bom(f"bom{number}", self.group) for number in range(3) if self.chance(0.15)]
        names = [self.target(first) for _ in range(self.random.randint(least, most))]
        names = [name for name in names if name]
        unversioned = [name for name in names if self.chance(0.2)]
        own = [self.dependency(name, versioned=name not in unversioned) for name in names]
        profiles = [
            profile(self.random.choice(CONDITIONS), *self.profile_body(first), id=f"p{number}")
            for number in range(self.random.choice([0, 0, 0, 1, 3]))
        ]
        return [
            self.properties(),
            self.management(imports + [self.dependency(name, plain=True) for name in unversioned]),
            dependencies(*own),
            tags(profiles="".join(profiles)),
        ]

    def profile_body(self, first):
        name = self.target(first)
        own = dependencies(self.dependency(name)) if name else ""
        ignored = relocation(artifactId="elsewhere") if self.chance(0.05) else ""
        return self.properties(), own, self.management([]), ignored

    def properties(self):
        values = {f"{name}.version": self.random.choice(self.versions[name]) for name in self.names}
        return properties(java=self.random.choice(["17", "11"]), v="${java}", **values)

    def management(self, entries, least=0):
        count = self.random.choice([0, 0, 2, 5]) + least
        entries = entries + [self.dependency(self.random.choice(self.names)) for _ in range(count)]
        self.random.shuffle(entries)
        return managed(*entries) if entries else ""

    def target(self, first):
        choices = self.names if self.happens("cycle") else self.names[first:]
        return self.random.choice(choices) if choices else None

    def dependency(self, name, versioned=True, plain=False):
        """A plain one has the same management key as one without a version."""
        choose = self.random.choice
        more = {"scope": choose(SCOPES), "optional": choose([None] * 20 + ["true", "false"])}
        if versioned and not plain:
            more |= {"type": choose(TYPES), "classifier": choose([None] * 40 + ["tests", "x", ""])}
        if self.chance(0.01):
            more |= {"scope": "system", "systemPath": "${java.home}/lib/tools.jar"}
        without = [
            (choose([self.group, self.group, "*"]), choose([*self.names, "*"]))
            for _ in range(3)
            if self.happens("exclusion")
        ]
        group = "${project.groupId}" if self.chance(0.1) else self.group
        version = self.version(name) if versioned else "-"
        return dependency(f"{name}:{version}", group, without, **more)

    def version(self, name):
        version = self.random.choice(self.versions[name])
        if self.happens("range"):
            fitting = [f"[{version}]", f"[{version},)", f"(,{version}]", "[0,)", "(,9]"]
            return self.random.choice([*fitting, *fitting, self.random.choice(RANGES), "RELEASE"])
        if self.happens("fault"):
            return self.random.choice(["9", "${unknown}", "-", "LATEST", "[2,1]"])
        return f"${{{name}.version}}" if self.chance(0.2) else version

    def happens(self, kind):
        return self.chance(self.rate[kind])

    def chance(self, probability):
        return self.random.random() < probability
