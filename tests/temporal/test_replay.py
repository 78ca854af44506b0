"""Running workflows must survive a new release. tests/temporal/record.py makes the histories."""

import asyncio
import inspect
import json
import runpy
from pathlib import Path

import pytest

from tests.support import needs

# ruff: noqa: E402
needs.module("temporalio")

from temporalio.client import WorkflowHistory
from temporalio.worker import Replayer, UnsandboxedWorkflowRunner
from temporalio.workflow import NondeterminismError

from mavenscan.temporal import scanner
from mavenscan.temporal.download import DownloadSet
from mavenscan.temporal.worker import SCAN_WORKFLOWS

HISTORIES = Path(__file__).with_name("histories")
STEPS = """\
            await self._store_links()
            work = await self._survey()
"""
SWAPPED = """\
            work = await self._survey()
            await self._store_links()
"""
PATCHED = """\
            if workflow.patched("survey-first"):
                work = await self._survey()
                await self._store_links()
            else:
                await self._store_links()
                work = await self._survey()
"""


def replay(files, workflows, **options):
    async def run():
        replayer = Replayer(workflows=workflows, **options)
        for file in files:
            history = json.loads(file.read_text())
            started = history["events"][0]["workflowExecutionStartedEventAttributes"]
            await replayer.replay_workflow(
                WorkflowHistory.from_json(started["workflowId"], history)
            )

    assert files
    asyncio.run(run())


def replay_changed_scanner(steps, folder):
    source = inspect.getsource(scanner)
    assert source.count(STEPS) == 1
    (folder / "changed.py").write_text(source.replace(STEPS, steps))
    changed = runpy.run_path(str(folder / "changed.py"))["RepositoryScanner"]
    files = sorted(HISTORIES.glob("*-scanner-*.json"))
    replay(files, [changed], workflow_runner=UnsandboxedWorkflowRunner())


def test_every_recorded_history_replays():
    replay(sorted(HISTORIES.glob("*.json")), [*SCAN_WORKFLOWS, DownloadSet])


def test_swapping_two_steps_fails_the_replay(tmp_path):
    with pytest.raises(NondeterminismError):
        replay_changed_scanner(SWAPPED, tmp_path)


def test_swapping_them_behind_a_patch_does_not(tmp_path):
    replay_changed_scanner(PATCHED, tmp_path)
