"""Decodes a file's bytes as text, JSON or a zip archive, within the limits on size."""

import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec
from charset_normalizer import from_bytes

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.model.validation import LARGEST_FILE_MB

LARGEST_FILE = LARGEST_FILE_MB * 2**20
MOST_MEMBERS = 10_000
MOST_READINGS = 3
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]
UTF_8_ACCENT = re.compile(rb"\xc3[\xa0-\xbf]|\xe2\x80[\x90-\xa6]")
"""An accented letter or a curly quotation mark, which Windows-1252 would turn into "Ã©" or "â€™"."""


def decoded(data: bytes) -> str:
    """The text of a file. Valid UTF-8 is never taken for anything else, however unlikely its words are."""
    if b"\0" not in data:
        with suppress(UnicodeDecodeError):
            return data.decode("utf-8-sig")
        if UTF_8_ACCENT.search(data):
            raise InputError(
                "it mixes UTF-8 with another encoding, or is cut short: save it again as UTF-8."
            ).shown_as("not_text")
    best = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False).best()
    if best is None or "\0" in (text := str(best)):
        raise InputError(
            "it is not text in UTF-8 or a Windows encoding, or holds a NUL character: save it as UTF-8."
        ).shown_as("not_text")
    return text.removeprefix("\ufeff")


@contextmanager
def read_as(kind: str) -> Iterator[None]:
    """Turn any failure of a library into an `InputError` that says the file is not a readable `kind`.

    A damaged file can make a library raise almost anything, with a message that may quote the file.
    """
    try:
        yield
    except (InputError, ImportError):
        raise
    except Exception:
        raise InputError(
            f"it is damaged, has a password or is not a valid {kind}: save it again, with no password."
        ).shown_as("damaged_file") from None


def members(data: bytes) -> dict[str, bytes]:
    """The files in a zip archive, by name.

    Only stored and deflated members are accepted, because only they can be unpacked within a declared size.
    """
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        listed = archive.infolist()
        if len(listed) > MOST_MEMBERS or sum(member.file_size for member in listed) > LARGEST_FILE:
            raise InputError(
                f"it unpacks to more than {LARGEST_FILE_MB} MB or {MOST_MEMBERS:,} files: "
                "split it, or save it without photos and video."
            ).shown_as("split_file")
        if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in listed):
            raise Problem("unknown_compression")
        return {member.filename: archive.open(member).read(member.file_size + 1) for member in listed}


def repacked(data: bytes) -> io.BytesIO:
    """The archive uncompressed and within the limits, for a library that would unpack it with no limit."""
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members(data).items():
            # An XML entity inflates too. Only a picture may declare one, and pictures are not read.
            archive.writestr(name, b"" if b"<!ENTITY" in content.replace(b"\0", b"") else content)
    return _LimitedReads(file.getvalue())


class _LimitedReads(io.BytesIO):
    """A file that ends early if it is read many times over, as when thousands of sheets name one member."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self._left = MOST_READINGS * (len(content) + 2**16)

    def read(self, size: int | None = -1, /) -> bytes:
        piece = super().read(size) if self._left > 0 else b""
        self._left -= len(piece)
        return piece


def parsed_json(text: str | bytes) -> Any:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError, UnicodeError) as error:
        raise InputError(
            f"it is not a whole JSON file ({error}), so it may be damaged or cut short: export it again."
        ).shown_as("cut_short") from None


def check_import_size(characters: int, most: int | None) -> None:
    if most is not None and characters > most:
        raise InputError(
            f"This is too much to import at once: it counts as {characters:,} characters, and the limit "
            f"is {most:,}. Import it in parts, or raise largest_import in the settings."
        ).shown_as("too_much")
