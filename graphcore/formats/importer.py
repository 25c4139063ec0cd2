"""Reading a file for import. Nothing here writes, so every file is checked before any is stored."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec
from charset_normalizer import from_bytes
from msgspec import Struct

from graphcore.errors import InputError
from graphcore.formats.stamps import Stamp, find_stamp
from graphcore.formats.text import read_text
from graphcore.formats.transcript import ImportOptions, Transcript
from graphcore.formats.turns import NewTurn, new_turns

LARGEST_FILE_MB = 50
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


class Turns(Struct, frozen=True):
    """For `Patient.add_many`."""

    turns: list[NewTurn]
    titles: list[str]
    """The lines that were left out."""


class Export(Struct, frozen=True):
    """For `Patient.restore`."""

    content: dict[str, Any]


Reader = Callable[[bytes, ImportOptions], Transcript | Export]


def read_file(path: Path, patient_id: str, options: ImportOptions) -> Turns | Export:
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE_MB * 2**20 + 1)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    return read_bytes(data, str(path), patient_id, options)


def read_bytes(data: bytes, name: str, patient_id: str, options: ImportOptions) -> Turns | Export:
    """`name` is the file's: its ending chooses the reader, and it opens each message."""
    try:
        if len(data) > LARGEST_FILE_MB * 2**20:
            raise InputError(f"it is larger than {LARGEST_FILE_MB} MB: split it.")
        ending = Path(name).suffix.lower()
        if ending not in READERS:
            raise InputError(
                f'{ending} files cannot be imported: save it as .txt, with "Name: text" lines for a dialogue.'
            )
        found = READERS[ending](data, options)
        if isinstance(found, Export):
            return found
        found.title_stamps = found.title_stamps or _stamps_in_name(name)
        if not (turns := new_turns(found, patient_id, options) if found.utterances else []):
            raise InputError("it holds no text to import.")
        return Turns(turns, found.titles)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None


def _stamps_in_name(name: str) -> list[Stamp]:
    found = find_stamp(Path(name).stem, line=0)
    return [found[0]] if found and len(set(found[0].readings.values())) == 1 else []


def _decoded(data: bytes) -> str:
    best = from_bytes(data, cp_isolation=ENCODINGS, threshold=float("inf"), preemptive_behaviour=False).best()
    if best is None or "\0" in (text := str(best)):
        raise InputError("it is not text in UTF-8 or a Windows encoding: save it as UTF-8.")
    return text.removeprefix("\ufeff")


def _read_export(data: bytes, _: ImportOptions) -> Export:
    try:
        content = msgspec.json.decode(_decoded(data))
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"it is not a whole JSON file ({error}): export it again.") from None
    if not (isinstance(content, dict) and "format" in content and "turns" in content):
        raise InputError("it is JSON, but not what `lifeweave export` writes.")
    return Export(content)


def _read_text(data: bytes, options: ImportOptions) -> Transcript | Export:
    text = _decoded(data)
    # An export that was piped, or saved under another name.
    if text.startswith("{") and text[1:].lstrip().startswith('"'):
        return _read_export(data, options)
    return read_text(text, options)


READERS: dict[str, Reader] = {
    **dict.fromkeys(("", ".txt", ".text", ".md", ".log"), _read_text),
    ".json": _read_export,
}
