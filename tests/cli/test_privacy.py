"""What the command writes, and what it says when it fails."""

import io
import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from graphcore import Patient
from graphcore.model.validation import LONGEST_TEXT
from tests.cli.helpers import files, refused, texts
from tests.web.helpers import files_limited_to, photo

LIFEWEAVE = Path(sys.executable).with_name("lifeweave")


@pytest.fixture
def careless_umask():
    before = os.umask(0)
    yield
    os.umask(before)


def test_all_that_is_written_is_its_owners_alone(run, monkeypatch, tmp_path_factory, careless_umask):
    picture = tmp_path_factory.mktemp("photos") / "boat.jpg"
    picture.write_bytes(photo())
    monkeypatch.setenv("LIFEWEAVE_MEDIA", "deep/down/media")
    assert run("add", "anna", "I bought a boat in 1984.", "--photo", str(picture)).status == 0
    for ending in ("json", "csv", "graphml", "html"):
        assert run("export", "anna", "-o", f"anna.{ending}").status == 0
    assert "data:image/jpeg" in Path("anna.html").read_text()
    with Path("redirected.json").open("w") as redirected:
        subprocess.run([LIFEWEAVE, "export", "anna"], stdout=redirected, check=True)
    modes = [(path.is_dir(), stat.S_IMODE(path.stat().st_mode)) for path in Path().rglob("*")]
    assert sorted(modes) == [(False, 0o600)] * 7 + [(True, 0o700)] * 4


@pytest.mark.slow
def test_a_full_disk_is_told_and_leaves_no_part_of_an_export(run, anna):
    run("add", "anna", "I like tea. " * 1500)
    with files_limited_to(40_000):
        refused(run("export", "anna", "-o", "anna.json"), "disk is full")
    assert files() == ["lifeweave.db"]
    with Path("/dev/full").open("w") as full:
        done = subprocess.run([LIFEWEAVE, "export", "anna"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr.count("\n"), "disk is full" in done.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (("add", "anna", "I", "hate", "Zanzibar"), "put quotes"),
        (("search", "anna", "why", "Zanzibar"), "put quotes"),
        (("add", "anna", "-- I hate Zanzibar"), "put -- before"),
        (("add", "anna", "-Zanzibar"), "put -- before"),
        (("add", "anna", "Zanzibar", "--langauge", "it"), "--language"),
    ],
)
def test_a_mistyped_command_does_not_repeat_the_words(run, arguments, advice):
    outcome = run(*arguments)
    refused(outcome, advice, 2)
    assert "Z" not in outcome.err


def test_a_fault_of_ours_is_told_by_its_place_and_not_its_words(run, anna, monkeypatch, caplog):
    def fail(*_, **__):
        raise KeyError("Zanzibar")

    monkeypatch.setattr(Patient, "brief", fail)
    outcome = run("brief", "anna")
    assert (outcome.status, "KeyError at test_privacy.py" in caplog.text) == (1, True)
    assert "Zanzibar" not in caplog.text + outcome.err


@pytest.mark.slow
def test_the_longest_turn_is_taken_and_more_is_refused_unread_before_a_store_is_made(run, monkeypatch):
    def piped(data):
        source = io.BytesIO(data)
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(source))
        return run("add", "anna", "-"), source.tell()

    outcome, read = piped(b"word " * 10**6)
    refused(outcome, "20,000")
    refused(run("add", "anna", "a" * (LONGEST_TEXT + 1)), "20,000")
    with Path("long.mp4").open("wb") as video:
        video.truncate(2**32)
    refused(run("add", "anna", "Hello.", "--photo", "long.mp4"), "long.mp4: A file is larger than 50 MB")
    assert (read < 10 * LONGEST_TEXT, files()) == (True, ["long.mp4"])
    assert piped(("🌹" * LONGEST_TEXT + "\n").encode())[0].status == 0
    assert texts(run) == ["🌹" * LONGEST_TEXT]
