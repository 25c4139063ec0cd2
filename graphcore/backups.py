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

from graphcore.clinic.album import Album
from graphcore.clinic.media_folders import MediaFolders, chosen_folder, media_beside
from graphcore.clinic.media_library import MediaLibrary, MissingMediaError
from graphcore.errors import ConflictError, InputError, StoreError
from graphcore.model.clinic import Attachment, Backup, ClinicRecord, Copy, Key, LogEntry, MediaRecord
from graphcore.model.graph import KINDS
from graphcore.model.truth import Link, Turn
from graphcore.settings import Settings
from graphcore.store.connect import open_store, store_file
from graphcore.store.interface import Changes, Purpose, Store, Version
from graphcore.store.private_files import PRIVATE_FOLDER, reason, sync_folder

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
    media: MediaLibrary


class _Clinic(NamedTuple):
    records: list[ClinicRecord]
    links: list[Link]
    log: list[LogEntry]

    def counted(self) -> Counter[object]:
        """All the records, in no order: two stores may order log entries of one instant differently."""
        return Counter([*self.records, *self.links, *self.log])


class _Patient(NamedTuple):
    version: Version
    turns: int
    media: int
    attachments: list[Attachment]
    """The source's records of the photos and videos, to tell later whether they changed."""


def backup(store: Location, file: Location, settings: Settings | None = None) -> Copied:
    """Copy a store, which may be in use, to a new SQLite file, with its media in a folder beside that."""
    settings, path, made_at = settings or Settings.load(), _backup_file(file), datetime.now(UTC)
    with _side(store, "source", settings) as source, _draft_of(path) as draft:
        _check_media(source)
        with _side(draft, "destination", settings, is_backup=True) as destination:
            copied = _copy(source, destination, may_change=True)
            destination.store.put_record(Backup("backup", made_at, copied.media))
        # The file comes last: while it is missing, there is no backup.
        if copied.media:
            media_beside(draft).rename(media_beside(path))
        draft.rename(path)
        sync_folder(path.parent)
    return replace(copied, media_folder=media_beside(path), backed_up_at=made_at)


def restore(
    file: Location, store: Location, settings: Settings | None = None, *, skip_missing: bool = False
) -> Copied:
    """Copy a backup into an empty store. What was forgotten, erased or revoked since the backup is back.

    A backup that has lost photos or videos is refused, unless `skip_missing` is true.
    """
    settings, path = settings or Settings.load(), _backup_file(file)
    with _side(path, "source", settings, is_backup=True) as source:
        made = next(iter(source.store.records(Backup)), None)
        files = source.media.check()
        # A backup of format 1 records only how many it had.
        missing = max(len(files), made.media if made else 0) - sum(file.is_intact for file in files)
        if missing and not skip_missing:
            raise InputError(
                f"The backup's photos and videos are missing or damaged ({missing:,} of them): "
                f"put {source.media.folders.current} back, or give --skip-missing to do without them."
            )
        with _side(store, "destination", settings) as destination:
            copied = _copy(source, destination, skip_missing=skip_missing)
    return replace(copied, backed_up_at=made.made_at if made else None)


def migrate(source: Location, destination: Location, settings: Settings | None = None) -> Copied:
    """Copy a store into an empty one of either kind. It fails if the source is written meanwhile."""
    settings = settings or Settings.load()
    with _side(source, "source", settings) as old:
        _check_media(old)
        with _side(destination, "destination", settings) as new:
            return _copy(old, new)


@contextmanager
def _side(
    location: Location, purpose: Purpose, settings: Settings, *, is_backup: bool = False
) -> Iterator[_Side]:
    """Open the source or the destination. A backup's media is beside it, whatever folder is set."""
    name, chosen = os.fspath(location), None if is_backup else chosen_folder(settings.clinic)
    with closing(open_store(name, settings.store, purpose)) as store, _files_explained():
        yield _Side(name, store, MediaLibrary(store, MediaFolders(name, chosen)))


def _check_media(source: _Side) -> None:
    """Name the missing files of all the patients, before anything is copied."""
    held = (one for patient_id in source.store.patient_ids() for one in source.media.attachments(patient_id))
    for _ in source.media.read_all(one for one in held if not source.media.exists(one)):
        pass


def _copy(
    source: _Side, destination: _Side, *, may_change: bool = False, skip_missing: bool = False
) -> Copied:
    mark = _claim(destination, source)
    copies = {
        patient_id: _copy_patient(source, destination, patient_id, skip_missing)
        for patient_id in mark.patient_ids
    }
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
            f"{source.name} was written during the copy. Stop any program that uses it, such as "
            "`lifeweave serve`, and run this again."
        )
    if not destination.store.remove_record(Copy, mark.id):
        raise _differs(destination)
    turns = sum(patient.turns for patient in patients.values())
    media = sum(patient.media for patient in patients.values())
    return Copied(len(patients), turns, media, destination.media.folders.current)


def _claim(destination: _Side, source: _Side) -> Copy:
    """Mark the destination as unfinished, and clear what an earlier copy left there."""
    store = destination.store
    earlier, held, clinic = store.records(Copy), store.patient_ids(), _clinic_of(store)
    ours = {patient_id for mark in earlier for patient_id in mark.patient_ids}
    # A server that was started once has left the invitation to make the first account.
    records = [one for one in clinic.records if not (isinstance(one, Key) and one.account_id is None)]
    if not ours.issuperset(held) or (not earlier and (records or clinic.links or clinic.log)):
        raise InputError(f"{destination.name} holds data already: name a new file or an empty database.")

    mark = Copy(secrets.token_hex(8), tuple(source.store.patient_ids()))
    for patient_id in held:
        store.erase(patient_id)
    destination.media.delete_files()
    store.put_record(mark)
    for record in [*earlier, *clinic.records]:
        store.remove_record(type(record), record.id)
    for link in clinic.links:
        store.remove_link(link.digest)
    store.remove_log()
    return mark


def _copy_patient(source: _Side, destination: _Side, patient_id: str, skip_missing: bool) -> _Patient | None:
    """Copy one patient and verify the copy. Return None if they were erased since the copy began."""
    found = _graph_of(source.store, patient_id)
    if found is None:
        return None
    version, graph = found
    destination.store.commit(patient_id, None, graph)
    arrived = _graph_of(destination.store, patient_id)
    if arrived is None or not _same(graph, arrived[1]):
        raise _differs(destination)
    turn_ids, attachments, media = set(_turn_ids(graph)), source.media.attachments(patient_id), 0
    try:
        for one, data in Album(source.media, patient_id, turn_ids.__contains__).contents(turn_ids):
            written = destination.media.write(one, data)
            if destination.media.read(written) != data:
                raise _differs(destination)
            media += 1
    except MissingMediaError:
        if not skip_missing:
            raise
    return _Patient(version, len(turn_ids), media, attachments)


def _graph_of(store: Store, patient_id: str) -> tuple[Version, Changes] | None:
    """Read a patient's records and parses, or None if the patient is not stored.

    Two reads keep writers waiting less than one. They are repeated if something was removed in between.
    """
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
    raise ConflictError(f"Patient {patient_id!r} kept being changed during the copy. Try again in a moment.")


def _turn_ids(graph: Changes) -> list[str]:
    return [record.id for record in graph.put if isinstance(record, Turn)]


def _same(one: Changes, other: Changes) -> bool:
    first, second = (
        {(type(record), msgpack.encode(record)) for record in graph.put} for graph in (one, other)
    )
    return first == second and one.parses == other.parses


def _clinic_of(store: Store) -> _Clinic:
    kinds = [kind for kind in get_args(ClinicRecord) if kind not in (Copy, Backup, *get_args(MediaRecord))]
    records = [record for kind in kinds for record in store.records(kind)]
    return _Clinic(records, store.links(), store.log_entries(None, 0, ALL))


def _has_changed(source: _Side, patients: dict[str, _Patient], clinic: _Clinic) -> bool:
    for patient_id, patient in patients.items():
        now = source.store.read(patient_id, [], patient.version)
        if now is None or now.version != patient.version:
            return True
        if source.media.attachments(patient_id) != patient.attachments:
            return True
    return (
        source.store.patient_ids() != list(patients) or _clinic_of(source.store).counted() != clinic.counted()
    )


def _differs(destination: _Side) -> StoreError:
    return StoreError(
        f"The copy in {destination.name} differs from the original. Stop any program that uses it, and "
        "run this again."
    )


def _backup_file(file: Location) -> Path:
    path = store_file(os.fspath(file))
    if path is None:
        raise InputError(
            "A backup is a file, not a database address. Give a file name, such as clinic-2025-03-12.db."
        )
    return path.absolute()


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """Yield a temporary file beside `path`, in a private folder that a later backup clears if this dies."""
    from filelock import FileLock, Timeout  # Slow to import, and every command imports this module.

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
                    raise InputError(
                        f"{taken} exists already, and a backup never overwrites it. Choose another name."
                    )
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
