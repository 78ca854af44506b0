"""Writes this release's sample: a database and a JOBDIR, stopped in the middle of a forced job.

python -m tests.releases.record
"""

import gzip
import json
import shutil
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

from mavenscan import __version__
from mavenscan.sample import SampleServer, generate
from tests.support.project import Project

# The repository must be the same whenever a sample is resumed.
GENERATED = {"components": 12, "seed": 0, "odd": True, "now": 1_790_000_000}
TREE = "org.odd:backported:2.0"
# Commands whose every line of JSON a later release must still write, perhaps with more fields.
READING = [["tree", TREE, "--offline", "--json"], ["events"]]


def main():
    sample = Path(__file__).with_name(__version__)
    repository = generate(**GENERATED)
    with (
        tempfile.TemporaryDirectory() as folder,
        SampleServer(repository) as server,
        Project(Path(folder, "live.db")) as project,
    ):
        jobdir, copy = Path(folder, "job"), Path(folder, "copy.db")
        project.crawl("deepscan", server)
        project.crawl("poms", server, select=TREE)
        project.run("follow", "odd", "org.odd:backported", "--stable")
        repository.release("org.recorded", "late", "1.0")
        project.run("add", "org.recorded:late")
        project.crawl("update", server, path="org.recorded")
        repository.release("org.recorded", "late", "1.1")
        project.crawl("update", server, path="org.recorded", force=1)
        project.run("pin", "org.odd:core", "--every", "7d")
        project.run("exclude", "org.odd.case")
        project.crawl("update", server, {"JOBDIR": jobdir}, path="org.odd", force=1, limit=10)
        project.run("copy", copy)
        facts = {"port": server.port, "due": project.status()["due"], "export": project.export()}
        facts["commands"] = [[words, project.run(*words).stdout] for words in READING]
        assert all(output for _, output in facts["commands"])
        # Only the names of this machine and its folders are taken out.
        with closing(sqlite3.connect(copy, isolation_level=None)) as connection:
            connection.executescript("UPDATE jobs SET place = 'elsewhere:/job'; VACUUM")
        marker = json.loads((jobdir / "job.json").read_text()) | {"location": "mavenscan.db"}
        shutil.copytree(jobdir, sample / "job", dirs_exist_ok=True)
        (sample / "job/job.json").write_text(json.dumps(marker) + "\n")
        (sample / "mavenscan.db.gz").write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
        (sample / "facts.json.gz").write_bytes(gzip.compress(json.dumps(facts).encode(), mtime=0))


if __name__ == "__main__":
    main()
