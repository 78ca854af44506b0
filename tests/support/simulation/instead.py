"""Import these fixtures into a module to run all of its crawls in-process, on the virtual clock."""

import pytest


@pytest.fixture
def project(sim):
    return sim


@pytest.fixture
def any_project(any_sim):
    return any_sim


@pytest.fixture
def serve(request):
    uses_any = "any_project" in request.fixturenames
    return request.getfixturevalue("any_sim" if uses_any else "sim").serve
