"""Log entries that come while SQLite is locked are kept in files, and each enters the log exactly once."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime

import pytest

from graphcore import backups
from graphcore.model.clinic import ERASED, LogEntry
from graphcore.model.truth import Profile
from graphcore.store.connect import open_store
from graphcore.store.interface import Changes
from tests.store.disk import files, on_disk, open_to_others, run_until_killed


@pytest.fixture
def path(tmp_path):
    return str(tmp_path / "clinic.db")


@pytest.fixture
def store(path):
    with closing(open_store(path)) as opened:
        opened.commit("zorabel", None, Changes([Profile("zorabel")]))
        yield opened


def entry(what):
    return LogEntry(datetime.now(UTC), "Dr", "read", what, "zorabel")


def queue(store, *whats):
    with store.holding("zorabel"):
        for what in whats:
            store.add_log_entry(entry(what))


def logged(store, skip=0, limit=1000):
    return [one.what for one in store.log_entries(None, skip, limit)]


def test_queued_entries_are_private_and_are_paged_with_the_others(store, tmp_path):
    store.add_log_entry(entry("a"), entry("b"))
    queue(store, "c", "d")
    assert open_to_others(tmp_path) == []
    assert [logged(store, skip, 2) for skip in range(4)] == [["d", "c"], ["c", "b"], ["b", "a"], ["a"]]
    assert store.log_entries("bea", 0, 9) == []
    store.add_log_entry(entry("e"))
    assert logged(store) == list("edcba")
    assert files(tmp_path / "clinic.db-queue") == {}


def test_closing_leaves_everything_in_the_one_file(store, path, tmp_path):
    queue(store, "a")
    store.close()
    assert list(files(tmp_path)) == ["clinic.db"]
    with closing(open_store(path)) as again:
        assert logged(again) == ["a"]


def test_a_backup_has_them(store, path, tmp_path):
    queue(store, "a", "b")
    backups.backup(path, tmp_path / "backup.db")
    with closing(open_store(str(tmp_path / "backup.db"), purpose="source")) as backup:
        assert logged(backup) == ["b", "a"]


def test_a_crash_before_a_moved_entrys_file_is_deleted_does_not_double_it(store, path):
    queue(store, "a")
    run_until_killed(
        "from pathlib import Path\n"
        "from graphcore.store.connect import open_store\n"
        "Path.unlink = die\n"
        f"open_store({path!r}).close()"
    )
    assert logged(store) == ["a"]
    store.add_log_entry(entry("b"))
    assert logged(store) == ["b", "a"]


def test_an_erased_patients_id_leaves_the_queue_too(store, tmp_path):
    queue(store, "before")
    store.erase("zorabel")
    assert b"zorabel" not in on_disk(tmp_path)
    queue(store, "admitted just before the erasure")
    assert [one.patient_id for one in store.log_entries(None, 0, 9)] == [ERASED, ERASED]
    store.close()
    assert b"zorabel" not in on_disk(tmp_path)


def test_entries_from_racing_threads_of_two_processes_are_there_once(store, path):
    def add(number):
        one = (store, other)[number % 2]
        one.add_log_entry(entry(str(number)))
        assert logged(one).count(str(number)) == 1

    with closing(open_store(path)) as other, ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(200)))
    assert sorted(map(int, logged(store))) == list(range(200))
