"""The clinic's records, its links and its access log, in SQLite."""

from collections.abc import Container, Mapping
from contextlib import AbstractContextManager
from datetime import datetime
from sqlite3 import Connection
from typing import Any

from msgspec.structs import replace

from graphcore.model.clinic import Attachment, ClinicRecord, FileDeletion, LogEntry
from graphcore.model.truth import Link
from graphcore.store.common import decode, encode
from graphcore.store.interface import Kept
from graphcore.store.sqlite.access_log import AccessLog
from graphcore.store.sqlite.file import SqliteFile

CLINIC_SCHEMA = (
    "CREATE TABLE links (digest TEXT PRIMARY KEY, patient_id TEXT NOT NULL, made_at TEXT NOT NULL)",
    "CREATE INDEX links_by_patient ON links (patient_id)",
    "CREATE TABLE clinic (kind TEXT, id TEXT, patient_id TEXT, body BLOB, PRIMARY KEY (kind, id))",
    "CREATE INDEX clinic_by_patient ON clinic (patient_id, kind)",
    "CREATE TABLE access_log (at TEXT, who TEXT, deed TEXT, what TEXT, patient_id TEXT)",
    "CREATE INDEX access_log_by_patient ON access_log (patient_id)",
)


class SqliteClinic:
    _file: SqliteFile
    _log: AccessLog

    def add_link(self, link: Link) -> None:
        self._change(
            "REPLACE INTO links VALUES (?, ?, ?)", link.digest, link.patient_id, link.made_at.isoformat()
        )

    def find_link(self, digest: str) -> Link | None:
        return next(iter(self._links(digest=digest)), None)

    def links(self, patient_id: str | None = None) -> list[Link]:
        return self._links(patient_id=patient_id)

    def remove_link(self, digest: str) -> None:
        self._change("DELETE FROM links WHERE digest = ?", digest)

    def remove_links(self, patient_id: str) -> None:
        self._change("DELETE FROM links WHERE patient_id = ?", patient_id)

    def add_record(self, record: ClinicRecord) -> bool:
        return self._change("INSERT OR IGNORE INTO clinic VALUES (?, ?, ?, ?)", *_row(record))

    def put_record(self, record: ClinicRecord) -> None:
        self._change("REPLACE INTO clinic VALUES (?, ?, ?, ?)", *_row(record))

    def find_record(self, kind: type[Kept], record_id: str) -> Kept | None:
        return next(iter(self._records(kind, id=record_id)), None)

    def records(self, kind: type[Kept], patient_id: str | None = None) -> list[Kept]:
        return sorted(self._records(kind, patient_id=patient_id), key=lambda record: record.id)

    def remove_record(self, kind: type[ClinicRecord], record_id: str) -> bool:
        return self._change("DELETE FROM clinic WHERE kind = ? AND id = ?", kind.__name__, record_id)

    def add_log_entry(self, *entries: LogEntry) -> None:
        self._log.add(entries)

    def log_entries(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        return self._log.page(patient_id, skip, limit)

    def remove_log(self) -> None:
        self._log.empty_queue()
        self._change("DELETE FROM access_log")

    def unless_locked(self) -> AbstractContextManager[None]:
        return self._file.unless_locked()

    def _links(self, **wanted: str | None) -> list[Link]:
        rows = self._select("* FROM links", "ORDER BY digest", **wanted)
        return [Link(digest, patient_id, datetime.fromisoformat(at)) for digest, patient_id, at in rows]

    def _records(self, kind: type[Kept], **wanted: str | None) -> list[Kept]:
        return [
            decode(body, kind)
            for (body,) in self._select("body FROM clinic", "", kind=kind.__name__, **wanted)
        ]

    def _select(self, what: str, order: str, **wanted: str | None) -> list[Any]:
        """The rows whose columns have the values `wanted`; None stands for any."""
        given = {column: value for column, value in wanted.items() if value is not None}
        where = " AND ".join(f"{column} = :{column}" for column in given) or "true"
        with self._file.reading() as connection:
            return connection.execute(f"SELECT {what} WHERE {where} {order}", given).fetchall()

    def _change(self, statement: str, *values: object) -> bool:
        """Whether it changed a row."""
        with self._file.writing() as writing:
            return writing.connection.execute(statement, values).rowcount > 0


def detach_files(connection: Connection, patient_id: str, turn_ids: Container[str] | None = None) -> bool:
    """Replace the attachments of those turns, or of all, with deletions. True if any had a caption."""
    had_caption = False
    for attachment in _attachments(connection, patient_id):
        if turn_ids is None or attachment.turn_id in turn_ids:
            deletion = FileDeletion(attachment.id, attachment.folders)
            connection.execute("REPLACE INTO clinic VALUES (?, ?, ?, ?)", _row(deletion))
            connection.execute("DELETE FROM clinic WHERE kind = 'Attachment' AND id = ?", (attachment.id,))
            had_caption |= bool(attachment.caption)
    return had_caption


def move_files(connection: Connection, patient_id: str, new_versions: Mapping[str, str]) -> None:
    """Give the attachments of replaced turns to their new versions."""
    for attachment in _attachments(connection, patient_id):
        if turn_id := new_versions.get(attachment.turn_id):
            moved = replace(attachment, turn_id=turn_id)
            connection.execute("REPLACE INTO clinic VALUES (?, ?, ?, ?)", _row(moved))


def _attachments(connection: Connection, patient_id: str) -> list[Attachment]:
    theirs = "SELECT body FROM clinic WHERE patient_id = ? AND kind = 'Attachment'"
    return [decode(body, Attachment) for (body,) in connection.execute(theirs, (patient_id,))]


def _row(record: ClinicRecord) -> tuple[object, ...]:
    return type(record).__name__, record.id, getattr(record, "patient_id", None), encode(record)
