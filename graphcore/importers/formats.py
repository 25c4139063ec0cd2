"""The file formats that can be imported.

To add one, write a `Reader` in importers/readers/ and list it under its file endings in `READERS`, at the end
of this module. The command line and the import page then accept it, and roles, dates, ids and limits are
applied as for any other. A new kind of JSON or text file goes in `_read_json` or `_read_text`, which tell
kinds apart by their content.
"""

import re
from collections.abc import Callable
from pathlib import Path

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.importers.decoding import (
    check_import_size,
    decoded,
    members,
    parsed_json,
    read_as,
)
from graphcore.importers.readers.dayone import read_journal_json, read_journal_text
from graphcore.importers.readers.pdf import read_pdf
from graphcore.importers.readers.rasa_trackers import read_trackers
from graphcore.importers.readers.speech_to_text import read_speech_to_text
from graphcore.importers.readers.subtitles import read_subtitles
from graphcore.importers.readers.tables import read_csv, read_records, read_workbook
from graphcore.importers.readers.talkbank import OPENING, read_talkbank
from graphcore.importers.readers.text import read_text
from graphcore.importers.readers.whatsapp import read_chat
from graphcore.importers.readers.word import read_document
from graphcore.importers.transcript import Export, ImportOptions, Transcript

CHAT_FILE = re.compile(r"(?:_chat|.*whatsapp.*)\.txt", re.IGNORECASE)
# WhisperX writes it for a word that it could not align, though JSON has no such value.
NOT_A_NUMBER = re.compile(r'"(?<!\\"): ?NaN\b')
CUES_OPENING = re.compile(r"^WEBVTT\b|^1\s++[\d:,]++ --> ", re.MULTILINE)
LONGEST_OPENING = 1000


Reader = Callable[[bytes, ImportOptions, str], Transcript | Export]
"""A function of a file's bytes, the import's options and the patient's id."""


def _read_json(data: bytes, options: ImportOptions, patient_id: str) -> Transcript | Export:
    """Read a JSON file with the first reader that recognises its content."""
    content = parsed_json(NOT_A_NUMBER.sub('": null', decoded(data)))
    if isinstance(content, dict) and "format" in content and "turns" in content:
        return Export(content)
    transcript = (
        read_trackers(content, options, patient_id)
        or read_speech_to_text(content, options)
        or read_journal_json(content)
        or read_records(content, options, patient_id)
    )
    if not transcript:
        raise InputError(
            "it is JSON, but not what `lifeweave export` writes, a Rasa tracker, a speech recogniser's "
            'transcript, a Day One journal, or a list of objects with "speaker" and "text".'
        ).shown_as("unknown_json")
    return transcript


def _read_text(data: bytes, options: ImportOptions, patient_id: str) -> Transcript | Export:
    """Read a text file by its content, which may also be JSON or subtitles that were piped or renamed."""
    text = decoded(data)
    if re.match(r'\s*+(?:\[\s*+)?\{\s*"', text):
        return _read_json(data, options, patient_id)
    if CUES_OPENING.search(text[:LONGEST_OPENING]):
        return read_subtitles(text, options)
    check_import_size(len(text), options.most_characters)
    if OPENING.match(text):
        return read_talkbank(text)
    return read_journal_text(text) or read_chat(text) or read_text(text, options)


def _read_archive(data: bytes, options: ImportOptions, patient_id: str) -> Transcript | Export:
    """Read the one chat, journal or text file in a zip file, ignoring its attachments."""
    with read_as("zip file"):
        files = {Path(name): content for name, content in members(data).items()}
    shown = [path for path in files if not path.name.startswith(".")]
    texts, journals = ([path for path in shown if path.suffix.lower() == end] for end in (".txt", ".json"))
    chats = [path for path in texts if CHAT_FILE.fullmatch(path.name)] or texts or journals
    if len(chats) != 1:
        raise Problem("not_one_chat")
    return _read_text(files[chats[0]], options, patient_id)


READERS: dict[str, Reader] = {
    **dict.fromkeys(("", ".txt", ".text", ".md", ".log"), _read_text),
    **dict.fromkeys((".vtt", ".srt"), lambda data, options, _: read_subtitles(decoded(data), options)),
    **dict.fromkeys((".csv", ".tsv"), read_csv),
    ".xlsx": read_workbook,
    ".docx": lambda data, options, _: read_document(data, options),
    ".pdf": lambda data, options, _: read_pdf(data, options),
    ".cha": lambda data, options, _: read_talkbank(decoded(data)),
    ".zip": _read_archive,
    ".json": _read_json,
}
"""The reader for each file ending."""
