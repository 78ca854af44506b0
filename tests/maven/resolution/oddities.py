"""POMs at the edges of what Maven accepts. Maven itself says what each should give."""

import random

from tests.maven.resolution.poms import (
    POM,
    bom,
    dependencies,
    dependency,
    gav,
    managed,
    parent,
    pom,
    profile,
    properties,
    relocation,
    tags,
)


def _plain(*body):
    return pom("r", dependencies("a"), *body)


def _declared(encoding):
    return f'<?xml version="1.0" encoding="{encoding}"?>' + _plain(tags(name="é"))


def _asks(version, *body):
    return pom("r", dependencies(f"a:{version}"), *body)


def _when(activation, *body):
    return _plain(tags(profiles=profile(activation, dependencies("b"))), *body)


_TEXTS = {
    "doctype": '<!DOCTYPE project SYSTEM "pom.dtd">' + _plain(),
    "doctype-unused-entity": '<!DOCTYPE project [<!ENTITY e "x">]>' + _plain(),
    "doctype-used-entity": '<!DOCTYPE project [<!ENTITY e "x">]>' + _plain(tags(name="&e;")),
    "doctype-html-entity": '<!-- c --><!DOCTYPE p [<!ENTITY oslash "&#248;">]>'
    + _plain(tags(name="&oslash;")),
    "two-doctypes": "<!DOCTYPE a><!DOCTYPE b>" + _plain(),
    "entity-in-attribute": _plain('<x y="&nbsp;"/>'),
    "unknown-entity-in-attribute": _plain('<x y="&bogus;"/>'),
    "repeated-attribute": _plain('<x y="1" y="2"/>'),
    "touching-attributes": _plain('<x y="1"z="2"/>'),
    "control-in-text": _plain(tags(name="a\x0c\x01b")),
    "control-in-comment": _plain("<!-- \x01 -->"),
    "control-reference": _plain(tags(name="&#1;")),
    "cdata": _asks("<![CDATA[2]]>"),
    "cdata-end-in-text": _plain(tags(name="a ]]> b")),
    "instruction": _plain("<?m2e ignore?>"),
    "xml-1.1": '<?xml version="1.1"?>' + _plain(),
    "blanks-before-declaration": '\r\n  \n\t <?xml version="1.0"?>' + _plain(),
    "two-blanks-before-declaration": '\r\n<?xml version="1.0"?>' + _plain(),
    "comment-before-declaration": '<!-- c --><?xml version="1.0"?>' + _plain(),
    "declaration-inside": _plain('<?xml version="1.0"?>'),
    "trailing-comment": _plain() + "\n<!-- c -->\n",
    "trailing-nul": _plain() + "\0",
    "cut-off": _plain()[:-4],
    "empty": " ",
    "html": "<html><body><p>Not found</p></body></html>",
    "text-in-record": _plain().replace("<dependency>", "<dependency>x<!-- c -->y"),
    "text-in-properties": _plain("<properties>x<v>1</v></properties>"),
    "nbsp-in-list": _plain().replace("<dependencies>", "<dependencies>\xa0"),
    "nbsp-in-version": _asks("1\xa0"),
    "markup-in-property": _plain(properties(v="<b/>")),
    "organisation-twice": _plain("<organization/><organisation/>"),
    "repeat-in-plugin": _plain(tags(build=tags(plugins=tags(plugin="<version/><version/>")))),
    "repeat-in-configuration": _plain(
        tags(build=tags(plugins=tags(plugin=tags(configuration="<a/>x<a/>"))))
    ),
    "empty-type": pom("r", dependencies(dependency("a", type=""))),
    "empty-packaging": _plain(tags(packaging="")),
    "empty-version": pom("r", managed("a"), dependencies("a")).replace(
        "<version>1</version></dependency></dependencies></project>",
        "<version/></dependency></dependencies></project>",
    ),
    "empty-parent": _plain("<parent/>"),
    "own-parent": _plain(parent("r:2")),
    "lost-parent": _plain(parent("lost")),
    "lost-bom-and-bad-dependency": pom("r", managed(bom("lost")), dependencies("a:-")),
    "lost-bom-and-cycle": _plain(managed(bom("lost")), properties(x="${x}")),
    "bom-without-version": _plain(managed(bom("b:-"))),
    "jar-as-bom": _plain(managed(bom("b"))),
    "blank-module": _plain(POM, tags(modules="<module/>")),
    "path-without-system": pom("r", dependencies(dependency("a", systemPath="/a.jar"))),
    "optional-in-capitals": pom("r", dependencies(dependency("a", optional="TRUE"))),
    "self-relocation": _plain(relocation(message="gone")),
    "relocation-to-nothing": _plain(relocation(artifactId="lost")),
    "relocation-by-property": _plain(relocation(artifactId="${to}"), properties(to="b")),
    "name-cycle": _plain(tags(name="${name}")),
    "url-cycle": _plain(tags(scm=tags(url="${project.scm.url}"))),
    "final-name-cycle": _plain(tags(build=tags(finalName="${project.build.finalName}"))),
    "cycle-in-inactive-profile": _plain(tags(profiles=profile(None, properties(x="${x}")))),
    "property-from-system": _asks(
        "${java.version}", properties(**{"java.version": "${java.version}"})
    ),
    "version-property": _asks("${project.version}", properties(version="2")).replace(
        "<version>1</version>", "<version>${version}</version>", 1
    ),
    "version-property-unused": _plain(properties(version="2")).replace(
        "<version>1</version>", "<version>${version}</version>", 1
    ),
    "project-version-property": _asks(
        "${project.version}", properties(**{"project.version": "2"})
    ).replace("<version>1</version>", "<version>${project.version}</version>", 1),
    "prefixed-property": _asks("${project.v}", properties(**{"project.v": "${v}", "v": "2"})),
    "property-of-own-field": _asks("${version}", properties(version="${project.version}")),
    "capital-field": _asks("${project.Version}"),
    "leading-dot": _asks("${.v}", properties(v="2")),
    "properties-path": _asks("${project.properties.v}", properties(v="2")),
    "deep-field": _asks("${project.prerequisites.maven}", tags(prerequisites=tags(maven="2"))),
    "packaging-property": _asks("${packaging}", properties(packaging="2")),
    "nested-expression": _asks("${a${b}}", properties(b="x", ax="2")),
    "open-expression": _asks("${v", properties(v="2")),
    "empty-expression": _asks("${}"),
    "jdk-exact": _when(tags(jdk="[1.8]")),
    "jdk-open": _when(tags(jdk="[11,")),
    "jdk-bracket": _when(tags(jdk="[17,1.8]")),
    "jdk-update": _when(tags(jdk="[17.0.0_40,)")),
    "jdk-negated-range": _when(tags(jdk="![1.8,)")),
    "jdk-empty": _when(tags(jdk="")),
    "os-empty": _when(tags(os="")),
    "os-capitals": _when(tags(os=tags(name="LINUX", family="UNIX"))),
    "property-nameless": _when(tags(property="")),
    "property-negated-twice": _when(tags(property=tags(name="!os.name", value="Linux"))),
    "property-cycle": _when(tags(jdk="${x}"), properties(x="${x}")),
    "file-basedir": _when(tags(file=tags(missing="${basedir}/x"))),
    "file-java-home": _when(tags(file=tags(missing="${java.home}/x"))),
}

ODD_POMS = {name: text.encode() for name, text in _TEXTS.items()} | {
    "utf-8-mark": _declared("UTF-8").encode("utf-8-sig"),
    "utf-8-mark-latin-1": _declared("ISO-8859-1").encode("utf-8-sig"),
    "utf-16": _declared("UTF-16").encode("utf-16"),
    "utf-16-undeclared": _plain().encode("utf-16"),
    "utf-16-unmarked": _declared("UTF-16").encode("utf-16-be"),
    "utf-16-called-utf-8": _declared("UTF-8").encode("utf-16"),
    "utf-8-called-utf-16": _declared("UTF-16").encode(),
    "windows-1252": _declared("windows-1252").encode("cp1252"),
    "gbk": _declared("GBK").encode("gbk"),
    "unknown-encoding": _declared("bogus").encode(),
    "not-a-text-encoding": _declared("zlib").encode(),
}

_PARTS = ["0", "1", "2", "10", "01", "a", "b1", "m2", "rc", "CR", "ga", "Final", "sp", "x", "max"]


def add_odd_versions(repository, count=100):
    """Roots whose two sibling dependencies conflict, so that the higher version wins."""
    rng = random.Random(1)

    def version():
        parts = rng.choices(_PARTS, weights=[6, 6] + [1] * 13, k=rng.randint(0, 4))
        return "1" + "".join(rng.choice([".", ".", "-", "_", ""]) + part for part in parts)

    for number in range(count):
        pair = dependency(f"v:{version()}"), dependency(f"v:{version()}", type="ejb")
        repository.add(f"versions{number}", dependencies(*pair))
    return [(gav(f"versions{number}"), False) for number in range(count)]
