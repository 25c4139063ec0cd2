"""The access log in SQLite, which never makes a reader wait.

Every read of a patient is logged, and SQLite has one write lock. So an entry that finds the lock taken is
queued: it is flushed to a small file beside the store, and moved into the table later. The move commits a
mark with the file's name before it deletes the file, so a crash neither loses nor doubles an entry.
"""

import secrets
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from sqlite3 import Connection

from msgspec import Struct
from msgspec.structs import replace

from graphcore.errors import StoreError
from graphcore.model.clinic import ERASED, LogEntry
from graphcore.store.common import decode, encode
from graphcore.store.private_files import make_private_folder, reason, sync_folder, write_private
from graphcore.store.sqlite.file import SqliteFile

MARK = "INSERT INTO clinic (kind, id) VALUES ('MovedToLog', ?)"
MARKS = "SELECT id FROM clinic WHERE kind = 'MovedToLog'"
UNMARK = "DELETE FROM clinic WHERE kind = 'MovedToLog' AND id = ?"
IS_KNOWN = """SELECT 1 FROM patients WHERE id = :id UNION ALL SELECT 1 FROM links WHERE patient_id = :id
    UNION ALL SELECT 1 FROM clinic WHERE patient_id = :id"""


class QueuedEntries(Struct):
    """The content of one file in the queue."""

    entries: Sequence[LogEntry]


class AccessLog:
    def __init__(self, file: SqliteFile, path: Path) -> None:
        self._file = file
        self._folder = Path(f"{path.resolve()}-queue")

    def add(self, entries: Sequence[LogEntry]) -> None:
        with self._file.unless_locked(seconds=0):
            self._insert_after_queue(entries)
            return
        with self._explained():
            make_private_folder(self._folder)
        name = f"{time.time_ns():020d}-{secrets.token_hex(8)}"
        write_private(self._folder / name, encode(QueuedEntries(entries)))

    def page(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        """The entries about one patient or all, queued ones too, the latest first."""
        while True:
            queue = self._read_queue()
            with self._file.reading() as connection:
                unmoved = _unmoved(connection, queue)
                # The mark of a file that is gone may be gone too, and its entries would then show twice.
                if not queue.keys() <= self._names():
                    continue
                queued = [one for one in reversed(unmoved) if patient_id in (None, one.patient_id)]
                shown = queued[skip : skip + limit]
                where = "true" if patient_id is None else "patient_id = :id"
                rows = connection.execute(
                    f"SELECT * FROM access_log WHERE {where} ORDER BY rowid DESC LIMIT :limit OFFSET :skip",
                    {"id": patient_id, "limit": limit - len(shown), "skip": max(0, skip - len(queued))},
                )
                return shown + [LogEntry(datetime.fromisoformat(at), *rest) for at, *rest in rows]

    def empty_queue(self) -> None:
        """Move the queued entries into the table, and wait for the lock if there are any."""
        if self._names():
            self._insert_after_queue(())

    def _insert_after_queue(self, entries: Sequence[LogEntry]) -> None:
        with self._file.writing() as writing:
            connection, queue = writing.connection, self._read_queue()
            _insert(connection, [*_unmoved(connection, queue), *entries])
            marked = _marked(connection)
            connection.executemany(MARK, [(name,) for name in queue.keys() - marked])
            if deleted := marked - queue.keys():
                # A loss of power must not bring back a file that has no mark.
                with suppress(OSError):
                    sync_folder(self._folder)
                connection.executemany(UNMARK, [(name,) for name in deleted])
        with self._explained():
            for name in queue:
                (self._folder / name).unlink(missing_ok=True)

    def _names(self) -> set[str]:
        """The queued files. A hidden one is still being written."""
        with self._explained(), suppress(FileNotFoundError):
            return {path.name for path in self._folder.iterdir() if not path.name.startswith(".")}
        return set()

    def _read_queue(self) -> dict[str, QueuedEntries]:
        """Each file's content by its name, the earliest first."""
        queue = {}
        for name in sorted(self._names()):
            with self._explained(), suppress(FileNotFoundError):
                queue[name] = decode((self._folder / name).read_bytes(), QueuedEntries)
        return queue

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"{self._folder} cannot be used: {reason(error)}.") from None


def _marked(connection: Connection) -> set[str]:
    return {name for (name,) in connection.execute(MARKS)}


def _unmoved(connection: Connection, queue: Mapping[str, QueuedEntries]) -> list[LogEntry]:
    """The queued entries that are not in the table yet, without the ids of patients erased since."""
    marked = _marked(connection)
    entries = [entry for name, file in queue.items() if name not in marked for entry in file.entries]
    named = {entry.patient_id for entry in entries if entry.patient_id}
    erased = {one for one in named if not connection.execute(IS_KNOWN, {"id": one}).fetchone()}
    return [replace(one, patient_id=ERASED) if one.patient_id in erased else one for one in entries]


def _insert(connection: Connection, entries: Iterable[LogEntry]) -> None:
    rows = [(one.at.isoformat(), one.who, one.deed, one.what, one.patient_id) for one in entries]
    connection.executemany("INSERT INTO access_log VALUES (?, ?, ?, ?, ?)", rows)
