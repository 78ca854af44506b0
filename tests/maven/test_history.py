"""Which versions are stable, latest and neighbours.

The cases are modelled on real components that have misled dependency update tools. A version is
written with the month of its publication where the test knows it: `2.5@2019-04`.
"""

import random

import pytest

from mavenscan.maven.history import History, highest_stable
from mavenscan.maven.version import sort_versions
from mavenscan.times import parse_time


def arguments(text):
    """A version that ends in "!" is the metadata's <release>."""
    entries = [word.rstrip("!").partition("@") for word in text.split()]
    dates = {name: parse_time(f"{month}-01") if month else None for name, _, month in entries}
    release = next((word[:-1].partition("@")[0] for word in text.split() if word[-1] == "!"), None)
    return sort_versions(dates), dates.get, release


LATEST = {
    "dated snapshot of Maven 1": ("2.4@2012-06 2.5@2019-04 20040102.030405@2005-11", "2.5"),
    "the same without dates": ("2.4 2.5 20040102.030405", "2.5"),
    "the same although <release> names it": ("3.2.1 3.2.2 20030418.083655 20040616!", "3.2.2"),
    "the same, all copied on one day": ("1.0@2005-11 20030911@2005-11", "1.0"),
    "a later date, outlived": ("2.4@2014-01 20150102@2015-01 2.4.1@2015-03", "2.4.1"),
    "the same, dated only by its name": ("2.5@2019-04 20150102.030405", "2.5"),
    "a later date, and <release>": ("2.4 2.5! 20150102 20150304", "2.5"),
    "an abandoned numbering": ("8058 8059 2017.08 2017.11 1.2024.6 1.2024.7!", "1.2024.7"),
    "abandoned calendar versions": (
        "2016.1@2016-01 2016.2@2016-05 1.0@2017-01 1.1@2018-03",
        "1.1",
    ),
    "a wrong number": ("2.4.0@2023-10 24.1.15@2023-11 2.5.0@2023-12 2.5.8@2024-07", "2.5.8"),
    "branch and nightly builds": (
        "17.2 24.3 230521-nf-execution 2021-10-29T01-57-17-4253050 2020-01-02T03-04-05-8f1ec444 "
        "0.0.0-2022-10-18T05-29-18-4024420a!",
        "24.3",
    ),
    "an old branch": ("2.4@2014-01 3.0-lambdas@2015-01 2.4.1@2016-01", "2.4.1"),
    "an empty stand-in": ("1.0 9999.0-empty-to-avoid-conflict-with-guava!", "1.0"),
    "a bare hash": ("1.0 1.1 9d41c7e!", "1.1"),
    "a bare hash of digits": ("0.5.4 0.5.5 36845576", "0.5.5"),
    "a move to calendar versions": ("1.0@2019-01 1.1@2020-01 2023.1@2023-01", "2023.1"),
    "the same without dates, or <release>": ("1.0 1.1 20230227 20240303", "20240303"),
    "the same, with a backport": (
        "5.26.0@2024-12 2025.01.0@2025-02 5.26.1@2025-03!",
        "2025.01.0",
    ),
    "the same, with a backport and no dates": ("5.26.0 5.26.1! 2025.01.0 2025.02.0", "2025.02.0"),
    "the same, with a long-lived old line": (
        "1.9@2020-01 2021.1@2021-01 2021.2@2021-06 1.9.1@2022-09",
        "2021.2",
    ),
    "the same, in a mirror": ("1.0@2024-01 1.1@2024-01 20200101@2024-01", "20200101"),
    "the same, just released": ("2019.1@2019-01 1.0@2020-01 1.1@2023-01 2024.1!", "2024.1"),
    "only ever dates": ("20030101 20040616", "20040616"),
    "a jump in the major number": ("0.14.7@2016-01 15.0.0@2016-04 0.14.8@2016-05!", "15.0.0"),
    "an ordinary backport": ("1.9@2015-01 2.0@2016-01 1.10@2022-01!", "2.0"),
    "from release trains to years": ("Hoxton.SR12@2021-07! 2020.0.3@2021-05", "2020.0.3"),
    "a build after a release": ("2.4.0 2.4.0+12-9d41c7e0!", "2.4.0"),
    "the same from git describe": ("1.6.7 1.6.7-2-gc28002d", "1.6.7"),
    "the same with a short hash": ("0.10.0 0.10.0-12-a1b2c3", "0.10.0"),
    "the same with a hash of digits": ("1.6.7 1.6.7-2-1234567 1.6.7+3-12345678", "1.6.7"),
    "the same with a date": ("1.2 1.2-20190102", "1.2"),
    "a build before a release": ("3.5.4 3.6-1f95fd7 3.6-623178c", "3.5.4"),
    "every release has a hash": ("1.0.0-9d41c7e 1.1.0-0fe5ed6", "1.1.0-0fe5ed6"),
    "a move to hashes": ("1.0 1.1-9d41c7e 1.2-0fe5ed6", "1.2-0fe5ed6"),
    "only hashes, by date": ("9d41c7e@2020-01 0fe5ed6@2021-01", "0fe5ed6"),
    "only hashes, by <release>": ("1.0-9d41c7e 1.0-0fe5ed6!", "1.0-0fe5ed6"),
    "Jenkins": ("1.34.2! 408.vd726a_1130320 433.v19c4ea_70d3f5", "433.v19c4ea_70d3f5"),
    "Jenkins, first such release": ("1.34 1933.vda_8285a_2162a", "1933.vda_8285a_2162a"),
    "Jenkins, a wrapped library": ("2.9.2 2.9.2-29.v717aac953ff3", "2.9.2-29.v717aac953ff3"),
    "dated releases": ("9.3.0 9.4.1.v20170120 9.4.2.v20170220", "9.4.2.v20170220"),
    "a date as the patch number": ("1.0 1.0.20230101", "1.0.20230101"),
    "a repackaged release": ("1.2.3 1.2.3-4", "1.2.3-4"),
    "flavours beside the main release": ("1.4.12 1.4.12-java7 1.4.12-native-mt!", "1.4.12"),
    "only flavours": ("23.0 31.1-android! 31.1-jre", "31.1-jre"),
    "tags with a v": ("1.0 v1.1", "v1.1"),
    "a property that was not replaced": ("${revision}", None),
    "nothing stable": ("1.0-rc1 1.0-SNAPSHOT", None),
    "nothing": ("", None),
}


@pytest.mark.parametrize(("versions", "expected"), LATEST.values(), ids=LATEST)
def test_the_highest_stable_version(versions, expected):
    assert History(*arguments(versions)).highest_stable == expected
    assert highest_stable(*arguments(versions)) == expected


@pytest.mark.parametrize(
    ("versions", "stable"),
    [
        ("2.0 2.0.20020914.015953 2.1 20040616", "2.0 2.1"),
        ("0.0.0+3-9d41c7e0 0.1.0 0.1.0+2-0fe5ed67 0.2.0", "0.1.0 0.2.0"),
        ("1.0 1.0-2-9d41c7e 1.1 1.1-4-0fe5ed6 1.2-0-4ad95c7 1.3-0-c901b3c 1.4", "1.0 1.1 1.4"),
        ("1.0-9d41c7e 1.1-0fe5ed6 2.0", "1.0-9d41c7e 1.1-0fe5ed6 2.0"),
        ("9.4.1.v20170120 10.0.0", "9.4.1.v20170120 10.0.0"),
        ("2.13.12+1.15.0 2.13.12+1.16.0", "2.13.12+1.15.0 2.13.12+1.16.0"),
    ],
)
def test_the_stable_versions(versions, stable):
    assert History(*arguments(versions)).stable == stable.split()


GUAVA = "21.0 22.0 22.0-android 23.0 23.0-android 23.1-android 23.1-jre 24.0-android 24.0-jre"


@pytest.mark.parametrize(
    ("versions", "pairs"),
    [
        ("2.4 2.5 20030101.010101 20040102.030405", "2.4>2.5"),
        ("1.1 2023.1 2023.2", "1.1>2023.1 2023.1>2023.2"),
        ("1.0 1.1-rc1 1.1", "1.0>1.1-rc1 1.1-rc1>1.1"),
        ("19.0 20.0 25.0-jre 26.0-jre", "19.0>20.0 20.0>25.0-jre 25.0-jre>26.0-jre"),
        ("20.0 25.0-android 25.0-jre", "20.0>25.0-android 20.0>25.0-jre"),
        (
            GUAVA,
            "21.0>22.0 22.0-android>23.0-android 22.0>23.0 23.0-android>23.1-android "
            "23.0>23.1-jre 23.1-android>24.0-android 23.1-jre>24.0-jre",
        ),
        ("1.0 1.1 1.1-java7 1.2", "1.0>1.1 1.1>1.2"),
        ("1.0-jre15 1.1-jre16 2.0", "1.0-jre15>1.1-jre16 1.1-jre16>2.0"),
        ("1.0-android 2.0-jre", ""),
        (
            "1.34 408.vd726a_1130320 433.v19c4ea_70d3f5 435.vb_a_12cdef3456",
            "1.34>408.vd726a_1130320 408.vd726a_1130320>433.v19c4ea_70d3f5 "
            "433.v19c4ea_70d3f5>435.vb_a_12cdef3456",
        ),
        ("1.0-9d41c7e@2020-01 1.0-0fe5ed6@2021-01", "1.0-9d41c7e>1.0-0fe5ed6"),
    ],
)
def test_neighbours(versions, pairs):
    history = History(*arguments(versions))
    assert [">".join(pair) for pair in history.neighbours(history.ordered)] == pairs.split()


def test_a_line_is_followed_across_versions_that_are_not_selected():
    history = History(*arguments(GUAVA))
    assert [*history.neighbours(["21.0", "24.0-jre"])] == [("21.0", "24.0-jre")]
    assert [*history.neighbours(["23.1-android", "24.0-jre"])] == []


@pytest.mark.parametrize(
    ("versions", "current", "upgrades"),
    [
        (GUAVA, "22.0", "23.0 23.1-jre 24.0-jre"),
        (GUAVA, "23.0-android", "23.1-android 24.0-android"),
        (GUAVA, "24.0-android", ""),
        ("20.0 25.0-android 25.0-jre", "20.0", "25.0-jre"),
        ("1.4.11 1.4.12 1.4.12-java7", "1.4.12", ""),
        ("1.4.11 1.4.12 1.4.12-java7", "1.4.12-java7", ""),
        ("1.0 1.1 2.0-rc1", "1.1-SNAPSHOT", "1.1"),
        ("1.0 1.1 2.0-rc1", "2.0-rc1", ""),
        ("1.0 1.0.0", "1.0", ""),
        ("2.4 2.5 20040102.030405", "2.5", ""),
        ("2.4 2.5 20040102.030405", "20040102.030405", "2.4 2.5"),
        ("2.9.0 2.9.1", "2.9.0.redhat-1", "2.9.1"),
        ("9.4.0.jre8 9.4.0.jre11 10.2.0.jre8 10.2.0.jre11", "9.4.0.jre8", "10.2.0.jre8"),
    ],
)
def test_upgrades_stay_in_their_line(versions, current, upgrades):
    assert History(*arguments(versions)).upgrades(current) == upgrades.split()


def test_the_quick_answer_is_the_full_answer():
    rng = random.Random(1)
    starts = ["0.1", "1.0", "1.1", "2.0", "9.1", "12", "24.1", "v3.1", "2024.1", "20040616", "r9"]
    ends = ["", "", "", "", ".1", "-jre", "-rc1", "+2-9d41c7e0", "-0fe5ed6", ".20020914.015953"]
    for _ in range(2000):
        names = {rng.choice(starts) + rng.choice(ends) for _ in range(rng.randrange(1, 6))}
        ordered = sort_versions(names)
        dates = {name: rng.choice([None, rng.randrange(10**9, 2 * 10**9)]) for name in ordered}
        given = ordered, dates.get, rng.choice([None, *ordered])
        history = History(*given)
        assert highest_stable(*given) == history.highest_stable, given
        assert sorted(history.ranked) == sorted(ordered)
