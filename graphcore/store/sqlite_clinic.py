"""The clinic's records and its access log, in SQLite."""

from datetime import datetime

from graphcore.model.clinic import ClinicRecord, LogEntry
from graphcore.store.common import decode, encode
from graphcore.store.interface import Kept
from graphcore.store.sqlite_file import SqliteFile

CLINIC_SCHEMA = (
    "CREATE TABLE clinic (kind TEXT, id TEXT, patient_id TEXT, body BLOB, PRIMARY KEY (kind, id))",
    "CREATE INDEX clinic_by_patient ON clinic (patient_id, kind)",
    "CREATE TABLE access_log (at TEXT, who TEXT, deed TEXT, what TEXT, patient_id TEXT)",
    "CREATE INDEX access_log_by_patient ON access_log (patient_id)",
)


class SqliteClinic:
    _file: SqliteFile

    def put_record(self, record: ClinicRecord) -> None:
        row = (type(record).__name__, record.id, getattr(record, "patient_id", None), encode(record))
        with self._file.writing() as connection:
            connection.execute("REPLACE INTO clinic VALUES (?, ?, ?, ?)", row)

    def find_record(self, kind: type[Kept], record_id: str) -> Kept | None:
        return next(iter(self._select(kind, "AND id = ?", record_id)), None)

    def records(self, kind: type[Kept], patient_id: str | None = None) -> list[Kept]:
        found = (
            self._select(kind, "")
            if patient_id is None
            else self._select(kind, "AND patient_id = ?", patient_id)
        )
        return sorted(found, key=lambda record: record.id)

    def remove_record(self, kind: type[ClinicRecord], record_id: str) -> bool:
        with self._file.writing() as connection:
            removed = connection.execute(
                "DELETE FROM clinic WHERE kind = ? AND id = ?", (kind.__name__, record_id)
            )
            return removed.rowcount > 0

    def add_log_entry(self, entry: LogEntry) -> None:
        row = (entry.at.isoformat(), entry.who, entry.deed, entry.what, entry.patient_id)
        with self._file.writing() as connection:
            connection.execute("INSERT INTO access_log VALUES (?, ?, ?, ?, ?)", row)

    def log_entries(self, patient_id: str | None, skip: int, limit: int) -> list[LogEntry]:
        where, values = ("", ()) if patient_id is None else ("WHERE patient_id = ?", (patient_id,))
        with self._file.reading() as connection:
            rows = connection.execute(
                f"SELECT * FROM access_log {where} ORDER BY rowid DESC LIMIT ? OFFSET ?",
                (*values, limit, skip),
            )
            return [LogEntry(datetime.fromisoformat(at), *rest) for at, *rest in rows]

    def _select(self, kind: type[Kept], condition: str, *values: str) -> list[Kept]:
        with self._file.reading() as connection:
            rows = connection.execute(
                f"SELECT body FROM clinic WHERE kind = ? {condition}", (kind.__name__, *values)
            )
            return [decode(body, kind) for (body,) in rows]
