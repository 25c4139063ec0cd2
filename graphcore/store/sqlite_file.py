"""The SQLite file: whether it is ours, its connections, and its transactions."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from graphcore.errors import StoreError
from graphcore.store.common import FORMAT, check_format, not_unicode
from graphcore.store.settings import StoreSettings

APPLICATION_ID = int.from_bytes(b"LfWv")
OWNER_ONLY = 0o600
RETRY_SECONDS = 0.01

PRAGMAS = ("synchronous = FULL", "fullfsync = ON", "secure_delete = ON", "temp_store = MEMORY")
PROBLEMS = {
    sqlite3.SQLITE_NOTADB: "is not a Lifeweave store: name another file",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow, as the disk is full: free some space",
    sqlite3.SQLITE_BUSY: "is locked by another program: try again",
    sqlite3.SQLITE_READONLY: "cannot be written: check its permissions and its folder's",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check its permissions and its folder's",
    sqlite3.SQLITE_IOERR: "cannot be read or written: check the disk and its free space",
}

# Closing any descriptor of a file drops the process's locks on it, so no thread connects during a `touch`.
_creating = threading.Lock()


class SqliteFile:
    """Each transaction borrows a connection, so readers never wait for a writer or for each other."""

    def __init__(self, path: Path, schema: Sequence[str], settings: StoreSettings) -> None:
        self._path = path.absolute()
        self._settings = settings
        self._idle: list[sqlite3.Connection] = []
        self._pool = threading.Lock()
        # SQLite's own wait polls, with pauses of up to 100 ms; threads can simply queue.
        self._writer = threading.Lock()
        self._closed = False
        try:
            self._create()
            self._adopt(schema)
        except BaseException:
            self.close()
            raise

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._connection() as connection, connection:
            connection.execute("BEGIN")
            yield connection

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        with self._writer, self._connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    def empty_log(self) -> None:
        """The write-ahead log holds old copies of pages, and the file too until the log is written to it."""
        with self._writer:
            if not self._insist("wal_checkpoint(TRUNCATE)", 0):
                raise StoreError(
                    f"The change is stored, but another program is reading {self._path}, "
                    "so the removed text stays on disk until every program has closed the store."
                )

    def close(self) -> None:
        with self._pool:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def _create(self) -> None:
        try:
            if self._path.exists() and not self._path.is_file():
                raise StoreError(f"{self._path} is a folder or a device: name a file, such as clinic.db.")
            if not self._path.parent.is_dir():
                raise StoreError(f"The folder {self._path.parent} does not exist: create it first.")
            with _creating, suppress(FileExistsError):
                self._path.touch(OWNER_ONLY, exist_ok=False)
        except OSError as error:
            raise StoreError(f"{self._path} cannot be created: {error.strerror}.") from error

    def _adopt(self, schema: Sequence[str]) -> None:
        """Only an empty file is ever made a store, and nothing is written to any other that is not one."""
        if not self._path.stat().st_size:
            with self.writing() as connection:
                if not self._path.stat().st_size:
                    self._path.chmod(OWNER_ONLY)
                    connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                    connection.execute(f"PRAGMA user_version = {FORMAT}")
                    for statement in schema:
                        connection.execute(statement)
        with self.reading() as connection:
            if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
                raise self._problem(sqlite3.SQLITE_NOTADB)
            check_format(connection.execute("PRAGMA user_version").fetchone()[0], str(self._path))
        if not self._insist("journal_mode = WAL", "wal"):
            raise self._problem(sqlite3.SQLITE_BUSY)

    def _insist(self, pragma: str, wanted: object) -> bool:
        """For the two pragmas that can find the file busy and give up without waiting."""
        deadline = time.monotonic() + self._settings.busy_seconds
        with self._connection() as connection:
            while time.monotonic() < deadline:
                try:
                    if connection.execute(f"PRAGMA {pragma}").fetchone()[0] == wanted:
                        return True
                except sqlite3.OperationalError as error:
                    if _primary_code(error) != sqlite3.SQLITE_BUSY:
                        raise
                time.sleep(RETRY_SECONDS)
        return False

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with self._pool:
            if self._closed:
                raise StoreError("The store is closed: open it again.")
            connection = self._idle.pop() if self._idle else None
        try:
            connection = connection or self._connect()
            yield connection
        except UnicodeEncodeError:
            raise not_unicode() from None
        except sqlite3.Error as error:
            raise self._problem(_primary_code(error)) from error
        finally:
            with self._pool:
                if connection and self._closed:
                    connection.close()
                elif connection:
                    self._idle.append(connection)

    def _connect(self) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"{self._path.as_uri()}?mode=rw",
            uri=True,
            timeout=self._settings.busy_seconds,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            for pragma in PRAGMAS:
                connection.execute(f"PRAGMA {pragma}")
        except sqlite3.Error:
            connection.close()
            raise
        return connection

    def _problem(self, code: int) -> StoreError:
        return StoreError(f"{self._path} {PROBLEMS.get(code, f'cannot be used (SQLite error {code})')}.")


def _primary_code(error: sqlite3.Error) -> int:
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 0xFF
