"""Reads files for an import. Nothing here writes, so every file is checked before any is stored."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from graphcore.clinic.confirmation import Answers
from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.importers.decoding import (
    LARGEST_FILE,
    check_import_size,
    parsed_json,
)
from graphcore.importers.formats import READERS
from graphcore.importers.speakers import report_rare_speakers
from graphcore.importers.timestamps import IN_A_NAME, Stamp, find_stamp, with_dashes
from graphcore.importers.transcript import Export, ImportOptions
from graphcore.importers.turns import new_turns
from graphcore.model.transcript import NewTurn, Turns
from graphcore.model.validation import LARGEST_FILE_MB
from graphcore.pipeline.export import read_export
from graphcore.pipeline.importing.plan import Request

EXPORT_OPENING = re.compile(rb'\{\s*"format":')
SHORTEST_COUNTED = 50
"""A shorter turn takes about as much memory as one of this many characters."""


def read_file(path: Path, patient_id: str, options: ImportOptions) -> Turns | Export:
    """Read a file from disk.

    Our own export is exempt from the size limit, since it holds photos and videos.
    """
    try:
        with path.open("rb") as file:
            data = file.read(LARGEST_FILE + 1)
            if len(data) > LARGEST_FILE and EXPORT_OPENING.match(data):
                with _errors_naming(str(path)):
                    return Export(parsed_json(data + file.read()))
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.").shown_as("damaged_file") from None
    return read_bytes(data, str(path), patient_id, options)


def read_bytes(data: bytes, name: str, patient_id: str, options: ImportOptions) -> Turns | Export:
    """Read a file's content. The ending of `name` chooses the reader, and each error starts with `name`."""
    with _errors_naming(name):
        if len(data) > LARGEST_FILE:
            raise InputError(
                f"it is larger than {LARGEST_FILE_MB} MB: split it, or save it without photos and video."
            ).shown_as("split_file")
        ending = Path(name).suffix.lower()
        if ending not in READERS:
            endings = " ".join(sorted(filter(None, READERS)))
            raise Problem("unknown_ending", ending=ending, endings=endings)
        found = READERS[ending](data, options, patient_id)
        if isinstance(found, Export):
            return found
        found.title_stamps = found.title_stamps or _stamps_in_name(name)
        if not (turns := new_turns(found, patient_id, options) if found.utterances else []):
            raise Problem("no_text")
        report_rare_speakers(found, {turn["speaker"] for turn in turns if turn["role"] == "unknown"})
        # Only a line's first doubt is shown, since any others follow from it.
        doubts = {doubt.line: doubt for doubt in reversed(found.doubts)}
        return Turns(
            turns, found.titles, [doubts[line] for line in sorted(doubts)], [*dict.fromkeys(found.names)]
        )


def turns_to_store(read: Iterable[Turns | Export], most_characters: int) -> list[NewTurn]:
    """The turns of all the files. Raises `InputError` if they are too much to hold in memory at once."""
    turns = [turn for found in read if isinstance(found, Turns) for turn in found.turns]
    check_import_size(sum(max(len(turn["text"]), SHORTEST_COUNTED) for turn in turns), most_characters)
    return turns


def request_for(
    read: Sequence[tuple[str, Turns | Export]],
    options: ImportOptions,
    answers: Answers,
    *,
    bring_back: bool,
    other_patients: Collection[str],
) -> Request:
    """The request for `Patient.import_files`, from each file's name and what was read from it.

    `other_patients` are the ids that the user is allowed to know of.
    """
    if len(read) > 1 and any(isinstance(found, Export) for _, found in read):
        raise Problem("export_alone")
    if options.most_characters:
        turns_to_store((found for _, found in read), options.most_characters)
    files = [
        (name, read_export(found.content) if isinstance(found, Export) else found) for name, found in read
    ]
    names_roles = bool(options.companions or options.clinicians)
    return Request(files, answers, bring_back, options.speakers, other_patients, names_roles)


@contextmanager
def _errors_naming(name: str) -> Iterator[None]:
    """Start each `InputError` with the file's name, and keep it on one line."""
    try:
        yield
    except InputError as error:
        raise error.about(name) from None


def _stamps_in_name(name: str) -> list[Stamp]:
    found = find_stamp(with_dashes(Path(name).stem), line=IN_A_NAME)
    return [found[0]] if found and found[0].readings else []
