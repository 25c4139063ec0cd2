"""A store of format 1 opens whole in every later version, and one of a newer format is left alone."""

import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from graphcore import Memory, Settings, StoreError
from graphcore.backups import backup, migrate, restore
from graphcore.store.common import FORMAT
from graphcore.store.connect import open_store
from graphcore.store.neo4j.schema import CONSTRAINTS, INDEXES
from tests.store.disk import files, run_until_killed
from tests.store.released import NOW, assert_whole, neo4j_store, sqlite_store

SCHEMA = ("SHOW CONSTRAINTS YIELD name", "SHOW INDEXES YIELD name, type WHERE type <> 'LOOKUP' RETURN name")


def drop_schema(cypher):
    for what, query in zip(("CONSTRAINT", "INDEX"), SCHEMA, strict=True):
        for row in cypher(query):
            cypher(f"DROP {what} {row['name']}")


def assert_refused(newer, folder):
    other, _ = sqlite_store(folder)
    for call in (
        lambda: Memory.open(newer),
        lambda: backup(newer, folder / "backup.db"),
        lambda: migrate(newer, folder / "new.db"),
        lambda: migrate(other, newer),
        lambda: restore(other, newer),
    ):
        with pytest.raises(StoreError, match=f"has format {FORMAT + 1}.*upgrade"):
            call()
    assert sorted(path.name for path in folder.iterdir()) == ["old.db", "old.db.media"]


def assert_usable(location, holds):
    assert all(holds["graphs"]["ruth"].values()), "the fixture has every kind of record"
    assert_whole(location, holds)
    with Memory.open(location, Settings(strict=True)) as memory:
        asked = {"ruth": "Who keeps bees?", "anna": "litigare con la sorella", "íñigo": "el molino"}
        found = [
            memory.patient(one).search(query, roles=["patient"])[0].turn_id for one, query in asked.items()
        ]
        assert found == ["m1", "m0", "m0"]
        ruth = memory.patient("ruth")
        sheet = ruth.face_sheet()
        assert any(entry.quotes for entry in (*sheet.entries, *sheet.details))
        ruth.add("Nina bought a harpsichord.", turn_id="new", said_at=NOW + timedelta(days=1))
        ruth.forget("m2")
        ruth.rebuild()
    with Memory.open(location) as memory:
        ruth = memory.patient("ruth")
        assert ruth.search("harpsichord")[0].turn_id == "new"
        assert "Antonina" in [person.name for person in ruth.people()]
        assert [flag.acknowledged_by for flag in ruth.flags()] == ["Dr Vale"]
        assert len(ruth.album.files("m0")) == 1


def test_a_sqlite_file_of_format_1_opens_whole_and_can_be_searched_and_added_to(tmp_path):
    assert_usable(*sqlite_store(tmp_path))


@pytest.mark.parametrize("crashed", [False, True])
def test_a_newer_file_is_refused_untouched(tmp_path, tmp_path_factory, crashed):
    """After a crash, only its write-ahead log says that it is newer."""
    newer, upgrade = tmp_path / "newer.db", f"PRAGMA user_version = {FORMAT + 1}"
    open_store(str(newer)).close()
    if crashed:
        run_until_killed(
            f"import sqlite3; c = sqlite3.connect({str(newer)!r}); c.execute({upgrade!r}); die()"
        )
    else:
        with closing(sqlite3.connect(newer)) as connection:
            connection.execute(upgrade)
    before = files(tmp_path)
    assert_refused(newer, tmp_path_factory.mktemp("others"))
    # Whoever reads a log builds its index again.
    assert files(tmp_path) | {"newer.db-shm": None} == before | {"newer.db-shm": None}


def test_neo4j_is_refused_untouched_if_newer_and_opens_whole_in_format_1(
    empty_neo4j, tmp_path, tmp_path_factory
):
    """In one test, as building a schema is slow."""
    uri, cypher = empty_neo4j
    drop_schema(cypher)
    with pytest.raises(StoreError, match="holds no Lifeweave store"):
        backup(uri, tmp_path / "backup.db")
    cypher("CREATE (:Lifeweave {format: $format})", format=FORMAT + 1)
    assert_refused(uri, tmp_path_factory.mktemp("others"))
    assert [cypher(query) for query in SCHEMA] == [[], []]
    assert cypher("MATCH (n) RETURN properties(n) AS n") == [{"n": {"format": FORMAT + 1}}]

    cypher("MATCH (n) DETACH DELETE n")
    assert_usable(*neo4j_store(uri, cypher))
    # The schema is made only once, so one that grows needs a migration.
    assert {row["name"] for row in cypher(SCHEMA[1])} == {*CONSTRAINTS, *INDEXES}
