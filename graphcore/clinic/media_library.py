"""A store's photos and videos: each is a file on disk, and an `Attachment` in the store that says where.

The record is written before the file and removed after it, so no file is ever unknown to the store. The
commit that removes a turn or a patient turns their attachments into `FileDeletion`s, and the files are
deleted after it. So a failed commit deletes nothing, and what a crash leaves is deleted by the next `tidy`.
"""

# Unlike the methods of `Path`, `os.path` takes another user's folder for one that is not there.
# ruff: noqa: PTH112, PTH113

import os
import secrets
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.clinic.media import content_digest
from graphcore.clinic.media_folders import MediaFolders, attachments_of_format_1
from graphcore.errors import StoreError
from graphcore.model.clinic import Attachment, FileDeletion, SearchedFolder
from graphcore.model.validation import shown
from graphcore.store.interface import Store
from graphcore.store.private_files import make_private_folder, reason, write_private

MOST_NAMED = 5
"""How many missing files an error names."""
ADVICE = (
    "Run this on the machine where they are kept, as the user who owns them, or set LIFEWEAVE_MEDIA to "
    "their folder. `lifeweave media` lists the missing files, and `lifeweave media --drop-missing` "
    "removes them from the record"
)


class MissingMediaError(StoreError):
    """Photos or videos that the store records cannot be found."""


class MediaFile(NamedTuple):
    patient_id: str
    turn_id: str
    path: Path
    """Where it is or, if it is missing, where it should be."""
    is_intact: bool


class MediaLibrary:
    def __init__(self, store: Store, folders: MediaFolders) -> None:
        self.folders = folders
        self._store = store

    def attachments(self, patient_id: str) -> list[Attachment]:
        """The patient's recorded attachments, without those that are still being written."""
        return [one for one in self._store.records(Attachment, patient_id) if one.is_written]

    def all_attachments(self, patient_id: str) -> list[Attachment]:
        """`attachments`, and also the files of format 1 that are not recorded yet. It writes nothing."""
        held = [*self._store.records(Attachment, patient_id), *self._unrecorded(patient_id)]
        return [one for one in {one.id: one for one in held}.values() if one.is_written]

    def path_of(self, attachment: Attachment) -> Path:
        """Where the file is or, if it is missing, where it should be."""
        paths = self._possible_paths(attachment)
        return next(filter(os.path.isfile, paths), paths[0])

    def exists(self, attachment: Attachment) -> bool:
        return any(map(os.path.isfile, self._possible_paths(attachment)))

    def read(self, attachment: Attachment) -> bytes | None:
        """The file's content. None if it is missing, unreadable, or not what was stored."""
        for path in self._possible_paths(attachment):
            with suppress(OSError):
                data = path.read_bytes()
                if content_digest(data) == path.stem:
                    return data
        return None

    def read_all(self, attachments: Iterable[Attachment]) -> Iterator[tuple[Attachment, bytes]]:
        """Yield each attachment with its content.

        At the end, `MissingMediaError` names any unreadable ones.
        """
        missing = []
        for attachment in attachments:
            if (data := self.read(attachment)) is not None:
                yield attachment, data
            # It is not missing if it was removed since it was listed.
            elif self._store.find_record(Attachment, attachment.id):
                missing.append(attachment)
        if missing:
            raise self.missing_error("Photos or videos are missing or damaged", missing)

    def write(self, described: Attachment, data: bytes) -> Attachment:
        """Store a file, and return its record: `described`, with the file's new place.

        Each file has a folder of its own, so that stores which share a media folder share no file.
        """
        root = self.folders.current
        attachment = replace(
            described,
            id=f"{secrets.token_hex(12)}/{described.name}",
            folders=(self.folders.recorded_as(root),),
        )
        self._store.put_record(replace(attachment, is_written=False))
        try:
            with _explained(f"The media folder {root} cannot be written"):
                make_private_folder((root / attachment.id).parent)
            write_private(root / attachment.id, data)
            self._store.put_record(attachment)
        except StoreError:
            with suppress(StoreError):
                self.remove([attachment])
            raise
        return attachment

    def update(self, attachment: Attachment) -> None:
        """Store another caption or position for a file."""
        self._store.put_record(attachment)

    def remove(self, attachments: Collection[Attachment]) -> None:
        for attachment in attachments:
            self._store.put_record(FileDeletion(attachment.id, attachment.folders))
        self.delete_files(attachments)

    def check_deletable(self, attachments: Iterable[Attachment]) -> None:
        """Raise `StoreError` unless this process can delete all of those files."""
        missing = []
        for attachment in attachments:
            folders = [path.parent for path in self._possible_paths(attachment) if os.path.isdir(path.parent)]
            if attachment.is_written and not folders:
                missing.append(attachment)
            for folder in folders:
                if not _may(folder, os.W_OK | os.X_OK):
                    raise StoreError(
                        f"Nothing was removed, as the photo or video in {folder} cannot be deleted: "
                        "check that folder's permissions, and that its disk is not read-only."
                    ).shown_as("not_removed")
        if missing:
            raise self.missing_error(
                "Nothing was removed, as its photos or videos were not found", missing
            ).shown_as("not_removed")

    def delete_files(self, required: Collection[Attachment] = ()) -> None:
        """Carry out the store's deletions. It is an error if one of the `required` files is still there."""
        failures = {}
        for deletion in self._store.records(FileDeletion):
            try:
                with _explained(
                    "The record is removed, but a photo or video is still on disk. Deletion is tried again "
                    "whenever the store is opened. It failed now"
                ):
                    self._carry_out(deletion)
            except StoreError as error:
                failures[deletion.id] = error
        for attachment in required:
            if attachment.id in failures:
                raise failures[attachment.id]

    def tidy(self) -> None:
        """Finish the deletions that a crash left, and record the files of format 1 in any new folder."""
        self.delete_files()
        if self._store.first_format() > 1:
            return
        folders = [*self.folders.of_format_1(), *self.folders.of_all_servers(), self.folders.current]
        # With the inode, as the same path on another machine is another folder.
        seen = {SearchedFolder(f"{one.stat().st_ino}:{one}") for one in folders if os.path.isdir(one)}
        if new := seen - set(self._store.records(SearchedFolder)):
            for patient_id in self._store.patient_ids():
                self.record_old_files(patient_id)
            for folder in new:
                self._store.put_record(folder)

    def record_old_files(self, patient_id: str, also_in: Sequence[Path] = ()) -> None:
        """Record the patient's files that versions 0.1 and 0.2 stored. They stay where they are."""
        for attachment in self._unrecorded(patient_id, also_in):
            self._store.put_record(attachment)

    def search(self, folder: Path) -> None:
        """Record which of the store's files are in a folder, as after they were moved there."""
        recorded = self.folders.recorded_as(folder)
        for patient_id in self._store.patient_ids():
            self.record_old_files(patient_id, [folder])
            for one in self.attachments(patient_id):
                if recorded not in one.folders and os.path.isfile(folder / one.id):
                    self._store.put_record(replace(one, folders=(recorded, *one.folders)))

    def check(self) -> list[MediaFile]:
        """Read every file of the store, and say of each whether it is as it was stored."""
        return [
            MediaFile(patient_id, one.turn_id, self.path_of(one), self.read(one) is not None)
            for patient_id in self._store.patient_ids()
            for one in self.all_attachments(patient_id)
        ]

    def drop_missing(self) -> None:
        """Remove the records of missing or damaged files, which block copying and erasing."""
        for patient_id in self._store.patient_ids():
            self.remove([one for one in self.all_attachments(patient_id) if self.read(one) is None])

    def missing_error(self, problem: str, missing: Sequence[Attachment]) -> MissingMediaError:
        named = [
            f"{self.path_of(one)} (patient {one.patient_id!r}, turn {shown(one.turn_id)})"
            for one in missing[:MOST_NAMED]
        ]
        if len(missing) > MOST_NAMED:
            named.append(f"and {len(missing) - MOST_NAMED:,} more")
        return MissingMediaError(f"{problem}: {', '.join(named)}. {ADVICE}.")

    def _unrecorded(self, patient_id: str, also_in: Sequence[Path] = ()) -> list[Attachment]:
        if self._store.first_format() > 1 and not also_in:
            return []
        with _explained("An earlier version's media folder cannot be read"):
            return attachments_of_format_1(self._store, self.folders, patient_id, also_in)

    def _possible_paths(self, record: Attachment | FileDeletion) -> list[Path]:
        return [folder / record.id for folder in self.folders.to_search(record.folders)]

    def _carry_out(self, deletion: FileDeletion) -> None:
        """Delete one file. If its folder cannot be reached, the deletion stays stored for another process."""
        self._store.remove_record(Attachment, deletion.id)
        is_done = any(_may(self.folders.path_of(one), os.X_OK) for one in deletion.folders)
        for root in self.folders.to_search(deletion.folders):
            file = root / deletion.id
            if not os.path.isdir(file.parent):
                continue
            is_done = True
            # A write that was killed leaves a hidden draft.
            for path in (file, *file.parent.glob(".*")):
                path.unlink(missing_ok=True)
            for folder in Path(deletion.id).parents[:-1]:
                with suppress(OSError):
                    (root / folder).rmdir()
        if is_done:
            self._store.remove_record(FileDeletion, deletion.id)


@contextmanager
def _explained(problem: str) -> Iterator[None]:
    """Turn an `OSError` into a `StoreError` that starts with `problem`."""
    try:
        yield
    except OSError as error:
        raise StoreError(f"{problem}: {reason(error)} ({error.filename}).") from None


def _may(folder: Path, mode: int) -> bool:
    """Whether this process has that access, by the rights that it really uses, such as a container's."""
    return os.access(folder, mode, effective_ids=os.access in os.supports_effective_ids)
