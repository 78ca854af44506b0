"""What `make demo` runs."""

from mavenscan.sample import generate
from tests.support.project import Project
from tests.support.scans import assert_ended


def test_the_demo_scans_into_a_database_of_its_own(project, tmp_path):
    project.env = {"MAVENSCAN_REQUESTS_PER_DAY": 1}

    result = project.spawn("python", "-m", "mavenscan.sample.demo", cwd=tmp_path).wait()

    assert_ended(result, 0, "Finished", "$ mavenscan show", "MAVENSCAN_CONTACT")
    assert not project.database.exists()
    with Project(tmp_path / "demo/mavenscan.db", warm=True) as demo:
        assert demo.gavs() == generate().gavs()
