"""A log or a terminal that cannot be written must not cost the wards their list."""

import json
import os
import sys
from pathlib import Path

import pytest

SITE = Path(__file__).parents[1] / "formats/version-1"
SCORE = "score", SITE, SITE / "site.model", "--no-store", "-o", "list.html", "--at"
FULL = Path("/dev/full")

pytestmark = pytest.mark.skipif(not FULL.exists(), reason="needs /dev/full")


def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    return os.fdopen(writer, "w")


@pytest.mark.parametrize("log", ["full.log", "no/folder.log"])
def test_the_list_is_written_without_its_log(run, log):
    Path("full.log").symlink_to(FULL)
    code, _, error = run(*SCORE, "2015-03-10", "--log", log)
    assert (code, Path("list.html").is_file()) == (3, True)
    assert f"the log {log} cannot be written" in error
    assert run(*SCORE, "2015-03-10", "--log", "sound.log")[0] == 0


@pytest.mark.parametrize("name", ["stdout", "stderr"])
@pytest.mark.parametrize("broken", [lambda: FULL.open("w"), closed_pipe], ids=["full", "closed"])
def test_the_list_is_written_without_a_terminal(run, monkeypatch, name, broken):
    with broken() as stream, monkeypatch.context() as patch:  # closing it must not fail either
        patch.setattr(sys, name, stream)
        code = run(*SCORE, "2015-03-10", "--log", "job.log")[0]
    assert (code, Path("list.html").is_file()) == (3, True)
    assert json.loads(Path("job.log").read_text().splitlines()[-1])["exit_code"] == 3


def test_a_command_whose_answer_is_lost_fails(run, monkeypatch):
    with FULL.open("w") as stream, monkeypatch.context() as patch:
        patch.setattr(sys, "stdout", stream)
        code, _, error = run("bn", "query", SITE / "site.model")
    assert (code, "standard output cannot be written" in error) == (1, True)
