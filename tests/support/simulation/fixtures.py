"""Fixtures for tests that crawl on the virtual clock."""

import pytest

from tests.support.simulation import SimulatedProject


@pytest.fixture
def sim(database):
    with SimulatedProject(database) as project:
        yield project


@pytest.fixture
def any_sim(any_empty_catalog):
    with SimulatedProject(any_empty_catalog) as project:
        yield project
