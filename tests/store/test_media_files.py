"""A store knows its photos: however it is reached, they are copied and deleted, or the call says why not."""

import os
import shutil
import subprocess
import uuid
from contextlib import closing
from pathlib import Path

import pytest

from graphcore import Memory, StoreError, backup, migrate, restore
from graphcore.cli.app import main
from graphcore.clinic.media_folders import hashed_name
from graphcore.exporters.formats import exported
from graphcore.model.clinic import Attachment, FileDeletion
from graphcore.model.truth import Turn
from graphcore.store.common import FORMAT
from graphcore.store.connect import open_store
from graphcore.store.interface import Changes
from tests.clinics import photo
from tests.store.disk import run_until_killed
from tests.store.released import FOLDER, assert_whole, folder_of_0_2, neo4j_store, sqlite_store
from tests.store.samples import turn

RED, BLUE = photo("red"), photo("blue")


@pytest.fixture(autouse=True)
def no_chosen_folder(monkeypatch):
    monkeypatch.delenv("LIFEWEAVE_MEDIA", raising=False)


@pytest.fixture(params=["sqlite", "neo4j"])
def place(request, tmp_path):
    """An empty store, all of whose media is somewhere under `tmp_path`."""
    if request.param == "neo4j":
        return request.getfixturevalue("empty_neo4j")[0]
    (tmp_path / "clinic").mkdir()
    return str(tmp_path / "clinic" / "clinic.db")


@pytest.fixture
def elsewhere(tmp_path_factory):
    return tmp_path_factory.mktemp("elsewhere")


def fill(location):
    with Memory.open(location) as memory:
        anna = memory.patient("anna", language="en")
        for turn_id, text, data in (("m0", "I married Tom in 1974.", RED), ("m1", "We moved to Hull.", BLUE)):
            anna.add(text, turn_id=turn_id)
            anna.album.add(turn_id, data)


def photos_in(folder):
    return sorted(path.read_bytes() for path in folder.rglob("*.png"))


def turn_ids(location):
    with Memory.open(location) as memory:
        return memory.patient("anna").view(lambda graph: sorted(graph.turns), [Turn])


def another_name(location, folder, monkeypatch):
    """The same store, by a link from another working folder, or by another spelling as another user."""
    monkeypatch.chdir(folder)
    if "://" not in location:
        Path("link.db").symlink_to(location)
        return "link.db"
    monkeypatch.setenv("NEO4J_DATABASE", "neo4j")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    return location.replace("127.0.0.1", "localhost")


@pytest.mark.parametrize("first_folder", [None, "first"])
def test_under_another_name_and_media_folder_every_photo_is_copied_and_deleted(
    place, tmp_path, elsewhere, monkeypatch, first_folder
):
    if first_folder:
        monkeypatch.setenv("LIFEWEAVE_MEDIA", str(tmp_path / first_folder))
    fill(place)
    other = another_name(place, elsewhere, monkeypatch)
    monkeypatch.setenv("LIFEWEAVE_MEDIA", str(elsewhere / "second"))
    assert photos_in(backup(other, "backup.db").media_folder) == sorted([RED, BLUE])
    assert photos_in(migrate(other, "new.db").media_folder) == sorted([RED, BLUE])
    with Memory.open(other) as memory:
        anna = memory.patient("anna")
        assert [one["turn_id"] for one in anna.export()["media"]] == ["m0", "m1"]
        anna.forget("m0")
        assert photos_in(tmp_path) == [BLUE]
        anna.erase()
        assert photos_in(tmp_path) == memory.clinic.records(FileDeletion) == []
    assert len(photos_in(elsewhere / "second")) == 2


def test_with_the_photos_out_of_reach_each_call_names_them_and_changes_nothing(
    place, tmp_path, elsewhere, monkeypatch, capsys
):
    monkeypatch.setenv("LIFEWEAVE_MEDIA", str(tmp_path / "media"))
    fill(place)
    (tmp_path / "media").rename(tmp_path / "moved")
    (tmp_path / "media").mkdir()
    with Memory.open(place) as memory:
        anna = memory.patient("anna")
        for call in (
            lambda: backup(place, elsewhere / "backup.db"),
            lambda: migrate(place, elsewhere / "new.db"),
            lambda: exported(anna, "html"),
            lambda: anna.forget("m0"),
            lambda: anna.album.remove("m0", anna.album.files("m0")[0].name),
            anna.export,
            anna.erase,
        ):
            with pytest.raises(StoreError, match=r"\.png \(patient 'anna', turn 'm0'\)"):
                call()
        assert b"married" in exported(anna, "csv")
    assert (list(elsewhere.iterdir()), turn_ids(place)) == ([], ["m0", "m1"])
    assert main(["media", "--store", place]) == 1
    assert "0 found, 2 missing" in capsys.readouterr().out

    assert main(["media", "--search", str(tmp_path / "moved"), "--store", place]) == 0
    assert main(["erase", "anna", "--yes", "--store", place]) == 0
    assert list((tmp_path / "moved").iterdir()) == []


def test_a_folder_that_was_copied_to_a_new_place_is_cleared_in_both(place, tmp_path, monkeypatch):
    monkeypatch.setenv("LIFEWEAVE_MEDIA", str(tmp_path / "old"))
    fill(place)
    monkeypatch.setenv("LIFEWEAVE_MEDIA", str(shutil.copytree(tmp_path / "old", tmp_path / "new")))
    assert main(["forget", "anna", "m0", "--store", place]) == 0
    assert photos_in(tmp_path) == [BLUE, BLUE]


def test_a_damaged_photo_stops_a_backup_until_it_is_added_again_or_given_up(place, tmp_path, elsewhere):
    fill(place)
    for file in tmp_path.rglob("*.png"):
        file.write_bytes(file.read_bytes()[:-9])
    with Memory.open(place) as memory:
        memory.patient("anna").album.add("m0", RED)
    with pytest.raises(StoreError, match=r"missing or damaged: \S+ \(patient 'anna', turn 'm1'\)\."):
        backup(place, elsewhere / "backup.db")
    assert main(["media", "--drop-missing", "--yes", "--store", place]) == 0
    assert photos_in(backup(place, elsewhere / "backup.db").media_folder) == photos_in(tmp_path) == [RED]


def test_a_forget_that_fails_keeps_the_turn_and_its_photo(place, tmp_path, monkeypatch):
    def full(*_):
        raise StoreError("The disk is full.")

    fill(place)
    monkeypatch.setattr("graphcore.pipeline.transaction.Transaction._store", full)
    assert main(["forget", "anna", "m0", "--store", place]) == 1
    assert (turn_ids(place), len(photos_in(tmp_path))) == (["m0", "m1"], 2)


def test_a_turn_whose_photo_is_on_a_read_only_disk_is_not_forgotten(place, small_disk, monkeypatch, capsys):
    monkeypatch.setenv("LIFEWEAVE_MEDIA", str(small_disk))
    fill(place)
    subprocess.run(["mount", "-o", "remount,ro", small_disk], check=True)
    assert main(["forget", "anna", "m0", "--store", place]) == 1
    assert "Nothing was removed" in capsys.readouterr().err
    assert (turn_ids(place), len(photos_in(small_disk))) == (["m0", "m1"], 2)


def test_a_photo_that_cannot_be_deleted_after_the_commit_is_reported_and_goes_later(place, tmp_path):
    def refuse(path, missing_ok):
        raise OSError(5, os.strerror(5), str(path))

    fill(place)
    with Memory.open(place) as memory, pytest.MonkeyPatch.context() as patch:
        patch.setattr(Path, "unlink", refuse)
        with pytest.raises(StoreError, match="is still on disk"):
            memory.patient("anna").forget("m0")
    assert (turn_ids(place), photos_in(tmp_path)) == (["m1"], [BLUE])


@pytest.mark.parametrize(("call", "left"), [("forget('m0')", [BLUE]), ("erase()", [])])
def test_a_crash_after_the_commit_leaves_the_photo_only_until_the_next_opening(place, tmp_path, call, left):
    fill(place)
    run_until_killed(
        "from graphcore import Memory\n"
        f"anna = Memory.open({place!r}).patient('anna')\n"
        f"anna.album.finish_deletion = die\nanna.{call}"
    )
    assert len(photos_in(tmp_path)) == 2
    Memory.open(place).close()
    assert photos_in(tmp_path) == left


@pytest.mark.slow
def test_a_crash_after_replacing_a_transcript_leaves_a_changed_turn_its_photo(place, tmp_path):
    transcript = tmp_path / "2024-05-06.txt"
    command = ["import", "anna", str(transcript), "--store", place, "--replace"]
    transcript.write_text("Therapist: And then?\nAnna: We moved to Hull in the spring of that year.")
    assert main(command) == 0
    with Memory.open(place) as memory:
        anna = memory.patient("anna")
        anna.album.add(anna.export()["turns"][-1]["id"], RED)
    transcript.write_text(transcript.read_text().replace("Hull", "Hove"))
    run_until_killed(
        "from graphcore.cli.app import main; from graphcore.clinic.album import Album\n"
        f"Album.finish_deletion = die\nmain({command!r})"
    )
    with Memory.open(place) as memory:
        anna = memory.patient("anna")
        changed = anna.export()["turns"][-1]
        assert "Hove" in changed["text"]
        assert [file.read_bytes() for file in anna.album.files(changed["id"])] == [RED]
        anna.forget(changed["id"])
    assert photos_in(tmp_path) == []


def test_an_upload_that_was_killed_is_not_shown_and_goes_with_its_turn(place, tmp_path, elsewhere):
    fill(place)
    video = b"\0\0\0\x18ftypmp42 half uploaded"
    run_until_killed(
        "from pathlib import Path; from graphcore import Memory\nPath.replace = die\n"
        f"Memory.open({place!r}).patient('anna').album.add('m0', {video!r})"
    )
    [draft] = tmp_path.rglob(".*")
    assert (draft.read_bytes(), backup(place, elsewhere / "backup.db").media) == (video, 2)
    assert main(["forget", "anna", "m0", "--store", place]) == 0
    assert not draft.parent.exists()


def test_a_large_removal_gives_up_the_photos_of_its_own_turns_alone(store, anna, prefix):
    turns = [turn(str(number), "word " * 2000) for number in range(12)]
    version = store.commit(anna, None, Changes(turns))
    held = [Attachment(f"{anna}{one.id}", anna, one.id, ("",)) for one in turns]
    other = Attachment(f"{prefix}other", f"{prefix}bea", "1", ("",))
    for attachment in (*held, other):
        store.put_record(attachment)
    store.commit(anna, version, Changes(remove=turns[1:]))
    deletions = [one.id for one in store.records(FileDeletion) if one.id.startswith(prefix)]
    assert (store.records(Attachment, anna), deletions) == (held[:1], sorted(one.id for one in held[1:]))
    assert store.remove_record(Attachment, other.id)


def test_stores_that_share_a_media_folder_or_were_copied_with_theirs_keep_their_own_photos(
    tmp_path, elsewhere, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LIFEWEAVE_MEDIA", "media")
    fill("clinic.db")
    backup("clinic.db", elsewhere / "backup.db")
    restore(elsewhere / "backup.db", "trial.db")
    assert main(["erase", "anna", "--yes", "--store", "trial.db"]) == 0
    monkeypatch.chdir(shutil.copytree(tmp_path, elsewhere / "copy"))
    assert main(["erase", "anna", "--yes", "--store", "clinic.db"]) == 0
    assert (photos_in(elsewhere / "copy"), photos_in(tmp_path)) == ([], sorted([RED, BLUE]))


def test_an_old_store_is_raised_to_a_format_that_older_versions_refuse_but_not_by_a_backup(
    released, elsewhere
):
    location, holds = released

    def stored_format():
        if "://" not in location:
            return int.from_bytes(subprocess.check_output(["head", "-c", "64", location])[-4:])
        with closing(open_store(location, purpose="source")) as store:
            return store._database.run("MATCH (n:Lifeweave) RETURN max(n.format)")[0][0]

    assert (backup(location, elsewhere / "backup.db").media, stored_format()) == (1, 1)
    assert_whole(location, holds)
    assert stored_format() == FORMAT > 1


@pytest.mark.parametrize("link", ["link.db", "other/link.db"])
def test_old_photos_beside_a_link_are_recorded_once_they_have_been_seen(tmp_path, elsewhere, link):
    (location, holds), link = sqlite_store(tmp_path), tmp_path / link
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(location)
    folder_of_0_2(location).rename(folder_of_0_2(str(link)))
    Memory.open(location).close()
    if link.parent != tmp_path:
        Memory.open(link).close()
    assert_whole(location, holds)
    assert backup(location, elsewhere / "backup.db").media == 1
    assert main(["erase", "ruth", "--yes", "--store", location]) == 0
    assert photos_in(tmp_path) == []


def test_old_photos_in_a_folder_that_was_chosen_are_recorded_when_it_is_named(tmp_path, elsewhere):
    location, holds = sqlite_store(tmp_path)
    chosen = folder_of_0_2(location).rename(elsewhere / "chosen")
    assert main(["media", "--search", str(chosen), "--store", location]) == 0
    assert_whole(location, holds)


def test_a_photo_that_an_old_forget_left_behind_is_not_copied_and_goes_with_the_patient(tmp_path, elsewhere):
    location, _ = sqlite_store(tmp_path)
    [file] = tmp_path.rglob("*.png")
    shutil.copytree(file.parent, file.parent.with_name("0" * 32))
    assert backup(location, elsewhere / "backup.db").media == 1
    assert main(["erase", "ruth", "--yes", "--store", location]) == 0
    assert list(folder_of_0_2(location).iterdir()) == []


def test_old_photos_under_other_spellings_are_found_and_another_servers_are_left(
    empty_neo4j, tmp_path, elsewhere
):
    uri, holds = neo4j_store(*empty_neo4j)
    folder_of_0_2(uri).rename(folder_of_0_2(uri, database="neo4j"))
    another_servers = shutil.copytree(FOLDER / "media", folder_of_0_2("bolt://localhost:1"))
    assert backup(uri, elsewhere / "backup.db").media == 1
    assert_whole(uri, holds)

    # Under a name that cannot be guessed, a turn's random id shows whose the folder is.
    turn_id, [file] = uuid.uuid4().hex, another_servers.rglob("*.png")
    with Memory.open(uri) as memory:
        memory.patient("ruth").add("We moved to Hull.", turn_id=turn_id)
    by_alias = folder_of_0_2("bolt://alias.invalid") / file.parts[-3] / hashed_name(turn_id)
    shutil.copytree(file.parent, by_alias)
    assert backup(uri, elsewhere / "second.db").media == 2
    assert main(["erase", "ruth", "--yes", "--store", uri]) == 0
    assert list(tmp_path.rglob("*.png")) == [file]
