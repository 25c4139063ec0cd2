"""The SQLite file: its pool of connections, its transactions, and clearing removed text from its log."""

import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from graphcore.errors import StoreError
from graphcore.store.common import FORMAT, check_format, closed, no_store, not_unicode
from graphcore.store.interface import Purpose
from graphcore.store.private_files import PRIVATE_FILE, reason
from graphcore.store.settings import StoreSettings

# Each holds the schema, 2 KB a patient, and up to 2 MB of pages.
MOST_CONNECTIONS = 8
# Twice what the log holds between two checkpoints: only an import's is cut back.
LOG_BYTES = 8 * 2**20

WRITABLE = "mode=rw"
PRAGMAS = (
    "synchronous = FULL",
    "fullfsync = ON",
    "secure_delete = ON",
    "temp_store = MEMORY",
    f"journal_size_limit = {LOG_BYTES}",
)
PROBLEMS = {
    sqlite3.SQLITE_NOTADB: "is not a Lifeweave store: name another file",
    sqlite3.SQLITE_CORRUPT: "is damaged: restore it from a backup",
    sqlite3.SQLITE_FULL: "cannot grow, as the disk is full: free some space",
    sqlite3.SQLITE_BUSY: "is locked by another program: try again",
    sqlite3.SQLITE_READONLY: "cannot be written: check its permissions and its folder's",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened: check its permissions and its folder's",
    sqlite3.SQLITE_IOERR: "cannot be read or written: check the disk and its free space",
}


class SqliteError(StoreError):
    """A failure of SQLite, worded for the user. A log index that cannot grow counts as a full disk."""

    def __init__(self, path: Path, code: int) -> None:
        self.code = sqlite3.SQLITE_FULL if code == sqlite3.SQLITE_IOERR_SHMSIZE else code & 0xFF
        super().__init__(f"{path} {PROBLEMS.get(self.code, f'cannot be used (SQLite error {code})')}.")
        if self.code == sqlite3.SQLITE_FULL:
            self.shown_as("disk_full")


class Connections:
    """A bounded pool of connections to one file."""

    def __init__(self, path: Path, busy_seconds: float) -> None:
        self._path = path
        self._busy_seconds = busy_seconds
        self._idle: list[sqlite3.Connection] = []
        self._lock = threading.Lock()
        self._places = threading.Semaphore(MOST_CONNECTIONS)
        self._closed = False

    @contextmanager
    def borrowed(self) -> Iterator[sqlite3.Connection]:
        """Lend a connection: the last used, which is likeliest to know the newest patients' tables."""
        with self._places, self._explained():
            with self._lock:
                connection = self._idle.pop() if self._idle else None
            connection = connection or self._connect(WRITABLE, self._busy_seconds)
            try:
                yield connection
            finally:
                with self._lock:
                    if self._closed:
                        connection.close()
                    else:
                        self._idle.append(connection)

    @contextmanager
    def own(self, options: str, busy_seconds: float) -> Iterator[sqlite3.Connection]:
        """Open a connection outside the pool, with those options in its URI."""
        with self._explained(), closing(self._connect(options, busy_seconds)) as connection:
            yield connection

    def close(self) -> None:
        with self._lock:
            self._closed = True
            while self._idle:
                self._idle.pop().close()

    def _connect(self, options: str, busy_seconds: float) -> sqlite3.Connection:
        if self._closed:
            raise closed()
        address = f"{self._path.as_uri()}?{options}"
        connection = sqlite3.connect(
            address, uri=True, timeout=busy_seconds, isolation_level=None, check_same_thread=False
        )
        with ExitStack() as on_failure:
            on_failure.callback(connection.close)
            # They concern only writers, and would load the whole schema.
            for pragma in PRAGMAS if options == WRITABLE else ():
                connection.execute(f"PRAGMA {pragma}")
            on_failure.pop_all()
        return connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except UnicodeEncodeError:
            raise not_unicode() from None
        except sqlite3.Error as error:
            # Its own message can quote a damaged row.
            raise SqliteError(self._path, getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)) from None


APPLICATION_ID = int.from_bytes(b"LfWv")
RETRY_SECONDS = 0.01
# Writers stand still while a checkpoint waits for readers, so it waits in short spells.
CHECKPOINT_SECONDS = 0.25
# Long enough for another process to commit a turn, and too short for a reader to notice.
BRIEF_SECONDS = 0.05

# A removal commits such a mark, which stays until the log is emptied: so a crash in between is made good.
MARK = "INSERT INTO clinic (kind, id) VALUES ('Removal', ?)"
MARKS = "SELECT id FROM clinic WHERE kind = 'Removal'"
UNMARK = "DELETE FROM clinic WHERE kind = 'Removal' AND id = ?"

# An upgraded store remembers the format that it had, in the same way.
NOTE_FORMAT = "INSERT OR IGNORE INTO clinic (kind, id) VALUES ('Format', ?)"
EARLIER_FORMATS = "SELECT id FROM clinic WHERE kind = 'Format'"

# Closing any descriptor of a file drops the process's locks on it, so no thread connects during a `touch`.
_creating = threading.Lock()


@dataclass
class Writing:
    connection: sqlite3.Connection
    erases: bool = False
    """Set it to have old copies of the changed pages cleared from the file and its log."""


class SqliteFile:
    """Each transaction borrows a connection, so readers never wait for a writer."""

    def __init__(self, path: Path, schema: Sequence[str], settings: StoreSettings, purpose: Purpose) -> None:
        self._path = path.absolute()
        self._busy_seconds = settings.busy_seconds
        self._connections = Connections(self._path, settings.busy_seconds)
        # SQLite's own wait polls, with pauses of up to 100 ms; threads can simply queue.
        self._writer = threading.Lock()
        self._patience = threading.local()
        """Its `seconds` replace `busy_seconds` for a thread that is within `unless_locked`."""
        self._format = FORMAT
        with ExitStack() as on_failure:
            on_failure.callback(self.close)
            self._find(create=purpose != "source")
            self._create_or_check(schema if purpose != "source" else ())
            # A backup has no write-ahead log until it is used, so that it can be read from a read-only disk.
            if purpose == "use":
                self._start_log()
                if self._format < FORMAT:
                    with self._unless_full(), self.writing():
                        pass
            on_failure.pop_all()

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with ExitStack() as stack:
            try:
                connection = stack.enter_context(self._connections.borrowed())
            except SqliteError as error:
                if error.code != sqlite3.SQLITE_FULL:
                    raise
                # With no room for the log's index, SQLite builds one in memory, for reading only.
                without_room = self._connections.own("mode=ro&readonly_shm=1", self._busy_seconds)
                connection = stack.enter_context(without_room)
            with connection:
                connection.execute("BEGIN")
                yield connection

    @contextmanager
    def writing(self) -> Iterator[Writing]:
        """Run a write transaction. The first one on an older store also raises its format."""
        try:
            with self._transaction() as connection:
                if self._format < FORMAT:
                    connection.execute(NOTE_FORMAT, (self._format,))
                    connection.execute(f"PRAGMA user_version = {FORMAT}")
                yield (writing := Writing(connection))
                if writing.erases:
                    connection.execute(MARK, (uuid.uuid4().hex,))
                marks = connection.execute(MARKS).fetchall()
        except SqliteError as error:
            if error.code == sqlite3.SQLITE_FULL:
                # What did not fit is still in the log, and keeps the disk full.
                self._try_to_empty_log([])
            raise
        self._format = FORMAT
        if writing.erases:
            self._empty_log_or_fail(marks)
        elif marks:
            self._try_to_empty_log(marks)

    @contextmanager
    def unless_locked(self, seconds: float = BRIEF_SECONDS) -> Iterator[None]:
        """Leave the block, with no error, if a write in it does not get the lock within that time."""
        outer = getattr(self._patience, "seconds", self._busy_seconds)
        self._patience.seconds = min(seconds, outer)
        try:
            yield
        except SqliteError as error:
            if error.code != sqlite3.SQLITE_BUSY:
                raise
        finally:
            self._patience.seconds = outer

    def first_format(self) -> int:
        with self.reading() as connection:
            return min([self._format, *(int(number) for (number,) in connection.execute(EARLIER_FORMATS))])

    def close(self) -> None:
        self._connections.close()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        seconds = getattr(self._patience, "seconds", self._busy_seconds)
        if not self._writer.acquire(timeout=seconds):
            raise SqliteError(self._path, sqlite3.SQLITE_BUSY)
        try:
            with self._connections.borrowed() as connection, connection:
                self._take_lock(connection, seconds)
                yield connection
        finally:
            self._writer.release()

    def _take_lock(self, connection: sqlite3.Connection, seconds: float) -> None:
        with ExitStack() as afterwards:
            if seconds != self._busy_seconds:
                connection.execute(f"PRAGMA busy_timeout = {int(1000 * seconds)}")
                usual = f"PRAGMA busy_timeout = {int(1000 * self._busy_seconds)}"
                afterwards.callback(connection.execute, usual)
            connection.execute("BEGIN IMMEDIATE")

    def _find(self, *, create: bool) -> None:
        try:
            if self._path.exists() and not self._path.is_file():
                raise StoreError(f"{self._path} is a folder or a device: name a file, such as clinic.db.")
            if not self._path.parent.is_dir():
                raise StoreError(f"The folder {self._path.parent} does not exist: create it first.")
            if create:
                with _creating, suppress(FileExistsError):
                    self._path.touch(PRIVATE_FILE, exist_ok=False)
            elif not self._path.exists():
                raise no_store(str(self._path))
        except OSError as error:
            raise StoreError(f"{self._path} cannot be created: {reason(error)}.") from None

    def _create_or_check(self, schema: Sequence[str]) -> None:
        """Make an empty file a store, or check that the file is one. Any other file is left untouched."""
        # Closing a connection that may write would move a crashed program's log into its file.
        if Path(f"{self._path.resolve()}-wal").exists() and self._path.stat().st_size:
            with self._unless_full(), self._connections.own("mode=ro", self._busy_seconds) as connection:
                self._check(connection)
                return
        # This read also rolls back a creation that was killed, which leaves the file empty.
        with self.reading() as connection:
            if connection.execute("PRAGMA page_count").fetchone()[0] or not schema:
                self._check(connection)
                return
        with self._transaction() as connection:
            if not self._path.stat().st_size:
                self._path.chmod(PRIVATE_FILE)
                connection.execute(f"PRAGMA application_id = {APPLICATION_ID}")
                connection.execute(f"PRAGMA user_version = {FORMAT}")
                for statement in schema:
                    connection.execute(statement)
            self._check(connection)

    def _check(self, connection: sqlite3.Connection) -> None:
        if connection.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise SqliteError(self._path, sqlite3.SQLITE_NOTADB)
        self._format = connection.execute("PRAGMA user_version").fetchone()[0]
        check_format(self._format, str(self._path))

    def _start_log(self) -> None:
        def start() -> bool:
            with self._connections.borrowed() as connection:
                return bool(connection.execute("PRAGMA journal_mode = WAL").fetchone()[0] == "wal")

        with self._unless_full():
            if not self._retry_while_busy(start):
                raise SqliteError(self._path, sqlite3.SQLITE_BUSY)
        with self.reading() as connection:
            marks = connection.execute(MARKS).fetchall()
        if marks:
            self._try_to_empty_log(marks)

    def _empty_log_or_fail(self, marks: Sequence[tuple[str]]) -> None:
        try:
            if self._retry_while_busy(lambda: self._empty_log(marks, CHECKPOINT_SECONDS)):
                return
            hindrance = f"another program is reading {self._path}."
        except SqliteError as error:
            hindrance = str(error)
        raise StoreError(
            f"The change is stored, but the removed text stays on disk until a later write: {hindrance}"
        ).shown_as("stays_on_disk")

    def _try_to_empty_log(self, marks: Sequence[tuple[str]]) -> None:
        with suppress(StoreError):
            self._empty_log(marks, 0)

    def _empty_log(self, marks: Sequence[tuple[str]], patience: float) -> bool:
        """Write the log into the file and truncate it, since both hold old copies of pages until then."""
        with self._connections.own(WRITABLE, patience) as connection:
            if connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                return False
        # A mark that stays costs only another checkpoint.
        with suppress(SqliteError), self.unless_locked(), self._transaction() as connection:
            connection.executemany(UNMARK, marks)
        return True

    def _retry_while_busy(self, attempt: Callable[[], bool]) -> bool:
        """Retry an attempt while the file is busy. It is for two pragmas that do not wait by themselves."""
        deadline = time.monotonic() + self._busy_seconds
        while time.monotonic() < deadline:
            try:
                if attempt():
                    return True
            except SqliteError as error:
                if error.code != sqlite3.SQLITE_BUSY:
                    raise
            time.sleep(RETRY_SECONDS)
        return False

    @contextmanager
    def _unless_full(self) -> Iterator[None]:
        """Ignore a full disk, so that the store can still be opened and read."""
        try:
            yield
        except SqliteError as error:
            if error.code != sqlite3.SQLITE_FULL:
                raise
