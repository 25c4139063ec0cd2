"""Backing up, restoring and moving a whole store. All three are one copy, made a patient at a time."""

import os
import secrets
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple, get_args

from msgspec import Struct, msgpack
from msgspec.structs import replace

from graphcore.clinic.media import Album, media_beside, media_root
from graphcore.errors import ConflictError, InputError, StoreError
from graphcore.model.clinic import Backup, ClinicRecord, Copy, Key, LogEntry
from graphcore.model.graph import KINDS
from graphcore.model.truth import Link, Turn
from graphcore.private_files import PRIVATE_FOLDER, make_private_folder, reason, sync_folder, write_private
from graphcore.settings import Settings
from graphcore.store.connect import open_store, store_file
from graphcore.store.interface import Changes, Purpose, Store, Version

READ_ATTEMPTS = 20
ALL = 2**62

Location = str | os.PathLike[str]


class Copied(Struct, frozen=True):
    patients: int
    turns: int
    media: int
    """Photos and videos."""
    media_folder: Path
    """Where they now are."""
    backed_up_at: datetime | None = None
    """Of a backup, or of the one that was restored."""


class _Side(NamedTuple):
    name: str
    store: Store
    media: Path


class _Clinic(NamedTuple):
    records: list[ClinicRecord]
    links: list[Link]
    log: list[LogEntry]

    def counted(self) -> Counter[object]:
        """The stores may order the log's entries of one instant differently."""
        return Counter([*self.records, *self.links, *self.log])


class _Patient(NamedTuple):
    version: Version
    turn_ids: list[str]
    media: list[Path]
    """Relative to the store's media folder."""


def backup(store: Location, file: Location, settings: Settings | None = None) -> Copied:
    """Copy a store, which may be in use, to a new SQLite file, with its media in a folder beside that."""
    settings, path, made_at = settings or Settings.load(), _backup_file(file), datetime.now(UTC)
    with _side(store, "source", settings) as source, _draft_of(path) as draft:
        with _side(draft, "destination", settings, media_beside(draft)) as destination:
            copied = _copy(source, destination, may_change=True)
            destination.store.put_record(Backup("backup", made_at, copied.media))
        # The file comes last: while it is missing, there is no backup.
        if copied.media:
            media_beside(draft).rename(media_beside(path))
        draft.rename(path)
        sync_folder(path.parent)
    return replace(copied, media_folder=media_beside(path), backed_up_at=made_at)


def restore(file: Location, store: Location, settings: Settings | None = None) -> Copied:
    """Copy a backup into an empty store. What was forgotten, erased or revoked since the backup is back."""
    settings, path = settings or Settings.load(), _backup_file(file)
    with _side(path, "source", settings, media_beside(path)) as source:
        made = next(iter(source.store.records(Backup)), None)
        if made and made.media and not source.media.is_dir():
            raise InputError(
                f"The backup's photos and videos are missing: put {source.media} back, "
                "or make it an empty folder to do without them."
            )
        with _side(store, "destination", settings) as destination:
            return replace(_copy(source, destination), backed_up_at=made.made_at if made else None)


def migrate(source: Location, destination: Location, settings: Settings | None = None) -> Copied:
    """Copy a store into an empty one of either kind. It fails if the source is written meanwhile."""
    settings = settings or Settings.load()
    with _side(source, "source", settings) as old, _side(destination, "destination", settings) as new:
        file = store_file(old.name)
        # A media folder that is set for the new store must not hide the one that the old store has used.
        if old.media == new.media and file and media_beside(file).is_dir():
            return _copy(old._replace(media=media_beside(file)), new)
        return _copy(old, new)


@contextmanager
def _side(
    location: Location, purpose: Purpose, settings: Settings, media: Path | None = None
) -> Iterator[_Side]:
    name = os.fspath(location)
    with closing(open_store(name, settings.store, purpose)) as store, _files_explained():
        yield _Side(name, store, (media or media_root(name, settings.clinic)).resolve())


def _copy(source: _Side, destination: _Side, *, may_change: bool = False) -> Copied:
    mark = _claim(destination, source)
    copies = {patient_id: _copy_patient(source, destination, patient_id) for patient_id in mark.patient_ids}
    patients = {patient_id: patient for patient_id, patient in copies.items() if patient}
    clinic = _clinic_of(source.store)
    for record in clinic.records:
        destination.store.put_record(record)
    for link in clinic.links:
        destination.store.add_link(link)
    destination.store.add_log_entry(*reversed(clinic.log))

    arrived = _clinic_of(destination.store).counted() == clinic.counted()
    if not arrived or destination.store.patient_ids() != list(patients):
        raise _differs(destination)
    if not may_change and _has_changed(source, patients, clinic):
        raise ConflictError(
            f"{source.name} was written during the copy: stop what uses it, and run this again."
        )
    if not destination.store.remove_record(Copy, mark.id):
        raise _differs(destination)
    turns = sum(len(patient.turn_ids) for patient in patients.values())
    media = sum(len(patient.media) for patient in patients.values())
    return Copied(len(patients), turns, media, destination.media)


def _claim(destination: _Side, source: _Side) -> Copy:
    """Mark the destination as unfinished, and clear what an earlier copy left there."""
    store, media = destination.store, destination.media
    earlier, held, clinic = store.records(Copy), store.patient_ids(), _clinic_of(store)
    ours = {patient_id for mark in earlier for patient_id in mark.patient_ids}
    # A server that was started once has left the invitation to make the first account.
    records = [one for one in clinic.records if not (isinstance(one, Key) and one.account_id is None)]
    if not ours.issuperset(held) or (not earlier and (records or clinic.links or clinic.log)):
        raise InputError(f"{destination.name} holds data already: name a new file or an empty database.")

    shared = media == source.media
    own_media = not shared and (
        not any(media.glob("*")) or any(one.media_folder == str(media) for one in earlier)
    )
    mark = Copy(secrets.token_hex(8), tuple(source.store.patient_ids()), str(media) if own_media else "")
    for patient_id in held:
        if own_media:
            Album(media, patient_id).erase()
        store.erase(patient_id)
    store.put_record(mark)
    for record in [*earlier, *clinic.records]:
        store.remove_record(type(record), record.id)
    for link in clinic.links:
        store.remove_link(link.digest)
    store.remove_log()
    return mark


def _copy_patient(source: _Side, destination: _Side, patient_id: str) -> _Patient | None:
    """None for one who was erased since the copy began."""
    found = _graph_of(source.store, patient_id)
    if found is None:
        return None
    version, graph = found
    destination.store.commit(patient_id, None, graph)
    arrived = _graph_of(destination.store, patient_id)
    if arrived is None or not _same(graph, arrived[1]):
        raise _differs(destination)
    turn_ids = _turn_ids(graph)
    media = [
        name for name in _media_of(source, patient_id, turn_ids) if _copy_file(source, destination, name)
    ]
    return _Patient(version, turn_ids, media)


def _graph_of(store: Store, patient_id: str) -> tuple[Version, Changes] | None:
    """In two reads that keep no writer waiting for long. Only a removal in between can make them disagree."""
    for _ in range(READ_ATTEMPTS):
        snapshot = store.read(patient_id, KINDS)
        if snapshot is None:
            return None
        turn_ids, parses = _turn_ids(Changes(snapshot.records)), store.parses(patient_id)
        later = store.read(patient_id, [], snapshot.version)
        if later and not later.whole:
            return snapshot.version, Changes(
                snapshot.records, (), {one: parses[one] for one in turn_ids if one in parses}
            )
    raise ConflictError(f"Other writers kept changing patient {patient_id!r}; try again.")


def _turn_ids(graph: Changes) -> list[str]:
    return [record.id for record in graph.put if isinstance(record, Turn)]


def _same(one: Changes, other: Changes) -> bool:
    first, second = (
        {(type(record), msgpack.encode(record)) for record in graph.put} for graph in (one, other)
    )
    return first == second and one.parses == other.parses


def _media_of(side: _Side, patient_id: str, turn_ids: list[str]) -> list[Path]:
    by_turn = Album(side.media, patient_id).by_turn(turn_ids)
    return [file.relative_to(side.media) for files in by_turn.values() for file in files]


def _copy_file(source: _Side, destination: _Side, name: Path) -> bool:
    """False for one that was removed since it was listed."""
    try:
        data = (source.media / name).read_bytes()
    except FileNotFoundError:
        return False
    if source.media != destination.media:
        file = destination.media / name
        make_private_folder(file.parent)
        write_private(file, data, replace=True)
        if file.read_bytes() != data:
            raise _differs(destination)
    return True


def _clinic_of(store: Store) -> _Clinic:
    kinds = [kind for kind in get_args(ClinicRecord) if kind not in (Copy, Backup)]
    records = [record for kind in kinds for record in store.records(kind)]
    return _Clinic(records, store.links(), store.log_entries(None, 0, ALL))


def _has_changed(source: _Side, patients: dict[str, _Patient], clinic: _Clinic) -> bool:
    for patient_id, patient in patients.items():
        now = source.store.read(patient_id, [], patient.version)
        if now is None or now.version != patient.version:
            return True
        if _media_of(source, patient_id, patient.turn_ids) != patient.media:
            return True
    return (
        source.store.patient_ids() != list(patients) or _clinic_of(source.store).counted() != clinic.counted()
    )


def _differs(destination: _Side) -> StoreError:
    return StoreError(
        f"{destination.name} does not hold what was copied to it: stop what uses it, and run this again."
    )


def _backup_file(file: Location) -> Path:
    path = store_file(os.fspath(file))
    if path is None:
        raise InputError("A backup is a file: name one, such as clinic-2025-03-12.db.")
    return path.absolute()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A file in a private folder beside `path`. A killed backup leaves the folder, and the next clears it."""
    from filelock import FileLock, Timeout

    folder = path.with_name(f"{path.name}.partial")
    draft = folder / "draft" / path.name
    if not path.parent.is_dir():
        raise InputError(f"The folder {path.parent} does not exist: create it first.")
    folder.mkdir(PRIVATE_FOLDER, exist_ok=True)
    try:
        lock = FileLock(folder / "lock", timeout=0).acquire()
    except Timeout:
        raise InputError(f"Another backup is writing {path}: wait for it, or choose another name.") from None

    def clear() -> None:
        if draft.exists() and not path.exists():
            shutil.rmtree(media_beside(path), ignore_errors=True)
        shutil.rmtree(draft.parent, ignore_errors=True)

    with lock:
        try:
            clear()
            # A log left by another file of that name would be played into the backup.
            for taken in (path, media_beside(path), Path(f"{path}-wal"), Path(f"{path}-journal")):
                if os.path.lexists(taken):
                    raise InputError(f"{taken} exists, and a backup replaces nothing: choose another name.")
            draft.parent.mkdir(PRIVATE_FOLDER)
            yield draft
        finally:
            clear()
            with suppress(OSError):
                (folder / "lock").unlink(missing_ok=True)
                folder.rmdir()


@contextmanager
def _files_explained() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StoreError(f"{error.filename or 'A file'} cannot be copied: {reason(error)}.") from None
