"""Writes files that hold a patient's words or photos: atomically, and readable only by their owner."""

import errno
import os
from itertools import takewhile
from pathlib import Path
from tempfile import mkstemp

from graphcore.errors import InputError, StoreError

PRIVATE_FILE = 0o600
PRIVATE_FOLDER = 0o700
PRIVATE_UMASK = 0o077

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
NO_ROOM_ADVICE = "the disk is full or a quota is reached, so free some space"


def write_private(path: Path, data: bytes, *, replace: bool = False) -> None:
    """Write a file durably. A failure leaves no partial file, and an older file as it was."""
    if os.path.lexists(path) and not (replace and path.is_file() and not path.is_symlink()):
        raise InputError(f"{path} cannot be written: {os.strerror(errno.EEXIST)}.")
    try:
        descriptor, draft = mkstemp(dir=path.parent, prefix=".")
        try:
            with os.fdopen(descriptor, "wb") as file:
                file.write(data)
                file.flush()
                os.fsync(descriptor)
            Path(draft).replace(path)
        finally:
            Path(draft).unlink(missing_ok=True)
        sync_folder(path.parent)
    except OSError as error:
        failure = StoreError(f"{path} cannot be written: {reason(error)}.")
        raise failure.shown_as("disk_full") if error.errno in NO_ROOM else failure from None


def make_private_folder(folder: Path) -> None:
    """Make a folder and its missing parents, all private. `mkdir(parents=True)` leaves the parents open."""
    for level in reversed(list(takewhile(lambda one: not one.exists(), (folder, *folder.parents)))):
        level.mkdir(PRIVATE_FOLDER, exist_ok=True)
        sync_folder(level.parent)


def sync_folder(folder: Path) -> None:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def reason(error: OSError) -> str:
    return NO_ROOM_ADVICE if error.errno in NO_ROOM else str(error.strerror or error)
