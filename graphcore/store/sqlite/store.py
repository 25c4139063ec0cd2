"""The default store: one SQLite file, with a record a row in MessagePack.

Each patient has two tables of their own. `secure_delete` zeroes a deleted row, but not the copies that
SQLite left in its pages when it last moved the row. Only emptying a whole table clears those, so a removal
writes the table again, and its cost must not depend on the other patients.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection
from typing import NamedTuple

from graphcore.errors import StoreError
from graphcore.model.clinic import ERASED, Copy
from graphcore.model.graph import KINDS, Record
from graphcore.model.parse import Parse
from graphcore.model.truth import Flag, Profile, Turn
from graphcore.store.common import Stored, can_catch_up, conflict, decode, encode, next_version, unfinished
from graphcore.store.interface import Changes, Held, Purpose, Snapshot, Version
from graphcore.store.settings import StoreSettings
from graphcore.store.sqlite.access_log import AccessLog
from graphcore.store.sqlite.clinic import CLINIC_SCHEMA, SqliteClinic, detach_files, move_files
from graphcore.store.sqlite.file import SqliteFile, Writing

SCHEMA = (
    """CREATE TABLE patients (
        key INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, epoch TEXT NOT NULL, number INTEGER NOT NULL)""",
    *CLINIC_SCHEMA,
)
PATIENT_SCHEMA = (
    "CREATE TABLE {records} (kind TEXT, id TEXT, number INTEGER, body BLOB, PRIMARY KEY (kind, id))",
    "CREATE INDEX {records}_by_commit ON {records} (number)",
    "CREATE TABLE {parses} (turn_id TEXT PRIMARY KEY, body BLOB)",
)


class _Patient(NamedTuple):
    key: int
    version: Version

    @property
    def records(self) -> str:
        return f"records_{self.key:d}"

    @property
    def parses(self) -> str:
        return f"parses_{self.key:d}"


class SqliteStore(SqliteClinic):
    def __init__(self, path: Path, settings: StoreSettings, purpose: Purpose) -> None:
        self._file = SqliteFile(path, SCHEMA, settings, purpose)
        self._log = AccessLog(self._file, path)
        self._purpose = purpose
        if purpose != "destination" and self.records(Copy):
            self.close()
            raise unfinished(str(path))

    def read(
        self, patient_id: str, kinds: Collection[type[Record]], since: Version | None = None
    ) -> Snapshot | None:
        named = {kind.__name__: kind for kind in kinds}
        with self._file.reading() as connection:
            patient = _find(connection, patient_id)
            if patient is None:
                return None
            if since == patient.version:
                return Snapshot(patient.version, [], whole=False)
            select = f"SELECT kind, body FROM {patient.records}"
            wanted = f"kind IN ({_marks(len(named))})"
            whole = not can_catch_up(since, patient.version)
            if since and not whole:
                rows = connection.execute(
                    f"{select} INDEXED BY {patient.records}_by_commit WHERE number > ? AND {wanted}",
                    (since.number, *named),
                )
            else:
                # For most of a table, reading it through is a third faster than its index.
                way = "NOT INDEXED" if len(named) > len(KINDS) / 2 else ""
                rows = connection.execute(f"{select} {way} WHERE {wanted}", tuple(named))
            return Snapshot(patient.version, [decode(body, named[kind]) for kind, body in rows], whole)

    def parses(self, patient_id: str, turn_ids: Collection[str] | None = None) -> dict[str, Parse]:
        with self._file.reading() as connection:
            patient = _find(connection, patient_id)
            if patient is None:
                return {}
            select = f"SELECT turn_id, body FROM {patient.parses}"
            cursors = (
                [connection.execute(select)]
                if turn_ids is None
                else (connection.execute(f"{select} WHERE turn_id = ?", (one,)) for one in turn_ids)
            )
            return {turn_id: decode(body, Parse) for rows in cursors for turn_id, body in rows}

    def commit(self, patient_id: str, expected: Version | None, changes: Changes) -> Version:
        write = _prepared(patient_id, expected, changes)
        with self._file.writing() as writing:
            return write(writing)

    @contextmanager
    def holding(self, patient_id: str) -> Iterator[Held]:
        def commit(patient_id: str, expected: Version | None, changes: Changes) -> Version:
            with transaction:
                return _prepared(patient_id, expected, changes)(writing)

        with ExitStack() as transaction:
            writing = transaction.enter_context(self._file.writing())
            yield Held(commit)

    def erase(self, patient_id: str) -> None:
        with self._file.writing() as writing:
            connection, writing.erases = writing.connection, True
            if patient := _find(connection, patient_id):
                connection.execute(f"DROP TABLE {patient.records}")
                connection.execute(f"DROP TABLE {patient.parses}")
            detach_files(connection, patient_id)
            connection.execute("DELETE FROM patients WHERE id = ?", (patient_id,))
            connection.execute("DELETE FROM links WHERE patient_id = ?", (patient_id,))
            connection.execute("DELETE FROM clinic WHERE patient_id = ?", (patient_id,))
            connection.execute(
                "UPDATE access_log SET patient_id = ? WHERE patient_id = ?", (ERASED, patient_id)
            )
            for table in ("patients", "links", "clinic", "access_log"):
                _rewrite(connection, table)
        self._log.empty_queue()

    def patient_ids(self) -> list[str]:
        with self._file.reading() as connection:
            return sorted(patient_id for (patient_id,) in connection.execute("SELECT id FROM patients"))

    def has_patient(self, patient_id: str) -> bool:
        with self._file.reading() as connection:
            return _find(connection, patient_id) is not None

    def waiting_flags(self, patient_ids: Collection[str]) -> dict[str, list[Flag]]:
        return {
            patient_id: [flag for flag in flags if flag.acknowledged_at is None or flag.start is None]
            for patient_id, flags in self._by_patient(patient_ids, Flag).items()
        }

    def profiles(self, patient_ids: Collection[str]) -> list[Profile]:
        return [one for found in self._by_patient(patient_ids, Profile).values() for one in found]

    def _by_patient(self, patient_ids: Collection[str], kind: type[Stored]) -> dict[str, list[Stored]]:
        found: dict[str, list[Stored]] = {patient_id: [] for patient_id in patient_ids}
        with self._file.reading() as connection:
            for patient_id, records in found.items():
                if patient := _find(connection, patient_id):
                    query = f"SELECT body FROM {patient.records} WHERE kind = ?"
                    records.extend(
                        decode(body, kind) for (body,) in connection.execute(query, [kind.__name__])
                    )
        return found

    def first_format(self) -> int:
        return self._file.first_format()

    def close(self) -> None:
        if self._purpose != "source":
            with suppress(StoreError), self.unless_locked():
                self._log.empty_queue()
        self._file.close()


def _prepared(patient_id: str, expected: Version | None, changes: Changes) -> Callable[[Writing], Version]:
    """Encode the changes, and return the function that writes them. Other writers wait only for that."""
    version = next_version(expected, changes)
    records = [(type(one).__name__, one.id, version.number, encode(one)) for one in changes.put]
    parses = [(turn_id, encode(parse)) for turn_id, parse in changes.parses.items()]
    removed = [(type(one).__name__, one.id) for one in changes.remove]
    removed_turns = [(one.id,) for one in changes.remove if isinstance(one, Turn)]

    def write(writing: Writing) -> Version:
        connection, writing.erases = writing.connection, changes.erases
        patient = _find(connection, patient_id)
        if (patient.version if patient else None) != expected:
            raise conflict()
        patient = patient or _admit(connection, patient_id, version)
        connection.execute("UPDATE patients SET epoch = ?, number = ? WHERE key = ?", (*version, patient.key))
        if removed:
            connection.executemany(f"DELETE FROM {patient.records} WHERE kind = ? AND id = ?", removed)
            connection.executemany(f"DELETE FROM {patient.parses} WHERE turn_id = ?", removed_turns)
        connection.executemany(f"REPLACE INTO {patient.records} VALUES (?, ?, ?, ?)", records)
        connection.executemany(f"REPLACE INTO {patient.parses} VALUES (?, ?)", parses)
        if changes.erases:
            _rewrite(connection, patient.records)
        if removed_turns:
            move_files(connection, patient_id, changes.new_versions)
            if detach_files(connection, patient_id, {turn_id for (turn_id,) in removed_turns}):
                _rewrite(connection, "clinic")
            _rewrite(connection, patient.parses)
        return version

    return write


def _find(connection: Connection, patient_id: str) -> _Patient | None:
    row = connection.execute("SELECT key, epoch, number FROM patients WHERE id = ?", (patient_id,)).fetchone()
    return _Patient(row[0], Version(*row[1:])) if row else None


def _admit(connection: Connection, patient_id: str, version: Version) -> _Patient:
    added = connection.execute("INSERT INTO patients VALUES (NULL, ?, ?, ?)", (patient_id, *version))
    assert added.lastrowid is not None
    patient = _Patient(added.lastrowid, version)
    for statement in PATIENT_SCHEMA:
        connection.execute(statement.format(records=patient.records, parses=patient.parses))
    return patient


def _rewrite(connection: Connection, table: str) -> None:
    """Write a table afresh to clear stale copies of its rows. A DELETE with no WHERE zeroes all its pages."""
    rows = connection.execute(f"SELECT * FROM {table}").fetchall()
    connection.execute(f"DELETE FROM {table}")
    if rows:
        connection.executemany(f"INSERT INTO {table} VALUES ({_marks(len(rows[0]))})", rows)


def _marks(count: int) -> str:
    return ", ".join("?" * count)
