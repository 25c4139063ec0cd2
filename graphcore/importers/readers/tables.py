"""CSV files, Excel workbooks and JSON records: a turn in each row, below a header of column names."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, get_args

from graphcore.clinic import translations
from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.exporters.writers import COLUMNS, unguarded
from graphcore.extract.lexicon.transcripts import is_capitalised, role_named, words_of
from graphcore.importers.lines import LONGEST_HEADING, TIME, read_lines
from graphcore.importers.speaker_labels import is_field, split_labels
from graphcore.importers.speakers import chosen_conversation, merge_variants
from graphcore.importers.table_cells import (
    Columns,
    Row,
    Rows,
    csv_rows,
    find_header,
    record_rows,
    sheets_of,
    shown,
    widened,
)
from graphcore.importers.timestamps import IN_A_NAME, Stamp, find_stamp, unix_stamp, with_dashes
from graphcore.importers.titles import SHORTEST_SPEECH_WORDS, heads_notes, take_titles
from graphcore.importers.transcript import UNNAMED, ImportOptions, Transcript, Utterance
from graphcore.model.transcript import Doubt
from graphcore.model.truth import Role

CLOCK = re.compile(r"(?:[01]?\d|2[0-3])[:.][0-5]\d(?:[:.][0-5]\d)?(?: ?[ap]\.? ?m\.?)?", re.IGNORECASE)
UNIX_TIME = re.compile(r"\d{10}(?:\d{3}|\.\d+)?")
# A date whose cell has lost its format shows as the number of days since DAY_ZERO.
SERIAL_DAY, DAY_ZERO = re.compile(r"[1-6]\d{4}(?:\.\d+)?"), datetime(1899, 12, 30)
NO_DATE = re.compile(rf"\W{{0,3}}(?:{TIME}\W{{0,5}}){{0,2}}|\d{{1,7}}(?:[.,]\d+)?")
ROLES: dict[str, Role] = {role: role for role in get_args(Role)}


def read_csv(data: bytes, options: ImportOptions, patient_id: str) -> Transcript:
    rows, transcript = csv_rows(data), Transcript()
    if rows and not _take_table(rows, None, transcript, options, patient_id):
        raise Problem("no_header")
    return transcript


def read_workbook(data: bytes, options: ImportOptions, patient_id: str) -> Transcript:
    """Read every visible sheet that has a header. A date in a sheet's name dates its session."""
    transcript = Transcript()
    for name, rows in sheets_of(data).items():
        found = find_stamp(name, line=IN_A_NAME)
        if rows is None:
            transcript.titles.append(_left_out(name, "hidden_sheet"))
        elif rows and not _take_table(rows, found[0] if found else None, transcript, options, patient_id):
            transcript.titles.append(_left_out(name, "sheet_without_text"))
    if transcript.titles and not transcript.utterances:
        raise Problem("no_header")
    return transcript


def read_records(content: Any, options: ImportOptions, patient_id: str) -> Transcript | None:
    """A JSON list of objects with keys such as "speaker" and "text". None if the JSON is something else."""
    if not (content and isinstance(content, list) and all(isinstance(record, dict) for record in content)):
        return None
    rows, transcript = record_rows(content), Transcript()
    if not find_header([rows.get(1, [])]):
        return None
    _take_table(rows, None, transcript, options, patient_id)
    return transcript


def _take_table(
    rows: Rows, stamp: Stamp | None, transcript: Transcript, options: ImportOptions, patient_id: str
) -> bool:
    """Add the table's rows to the transcript. Returns False if it has no header."""
    if not (found := find_header(list(rows.values()))):
        return False
    top, columns = list(rows)[found[0]], found[1]
    header = rows[top]
    above = "\n".join(" ".join(rows.get(number, ())) for number in range(1, top))
    stamp = take_titles(above, transcript) or stamp
    body = {
        number: _fitted(row, header, number) for number, row in rows.items() if number > top and row != header
    }
    # Version 0.2 wrote all but the last column.
    is_ours = tuple(header) in (COLUMNS, COLUMNS[:-1])
    if is_ours:
        body = {number: list(map(unguarded, row)) for number, row in body.items()}
    text = max(columns["text"], key=lambda place: sum(len(row[place]) for row in body.values()))
    sessions = _filled_down(body, columns.get("session"))
    body = _wanted(body, _filled_down(body, columns.get("patient")), sessions, options, patient_id)
    said = _said(body, header, columns, text, options)
    stamps = _stamps({number: row for number, row in body.items() if row[text]}, header, columns)
    first = len(transcript.utterances)
    for (number, row), (speaker, words) in zip(body.items(), said, strict=True):
        if not row[text] and sum(map(bool, row)) == 1:
            stamp = take_titles("".join(row), transcript, number) or stamp
        stamp = stamps.get(number, stamp)
        if words:
            turn_id = row[COLUMNS.index("id")] if is_ours else None
            transcript.utterances.append(
                Utterance([words], speaker, stamp, sessions.get(number, ""), turn_id, line=number)
            )
    _take_roles(transcript.utterances[first:], body, columns, transcript)
    _place_rows_without_speaker(transcript.utterances[first:], transcript)
    merge_variants(transcript)
    if not is_ours:
        transcript.titles += _unread_columns(body, header, columns, text)
    return True


def _take_roles(turns: Sequence[Utterance], body: Rows, columns: Columns, transcript: Transcript) -> None:
    """Take the speakers' roles from the column of roles. One name with two roles becomes two speakers."""
    written = [_cell(body[turn.line], columns.get("role")) for turn in turns]
    roles = {cell: ROLES.get(cell.lower()) or role_named(cell) for cell in set(written)}
    stated = [(turn, role) for turn, cell in zip(turns, written, strict=True) if (role := roles[cell])]
    counts = Counter(
        name for name, role in {(turn.speaker, role) for turn, role in stated} if role != "unknown"
    )
    for turn, role in stated:
        if turn.speaker and role == "unknown" and counts[turn.speaker]:
            turn.is_doubtful = True
        elif turn.speaker:
            turn.speaker = f"{turn.speaker} ({role})" if counts[turn.speaker] > 1 else turn.speaker
            transcript.cast[turn.speaker] = role


def _place_rows_without_speaker(turns: Sequence[Utterance], transcript: Transcript) -> None:
    """Give a row with no speaker to the speaker above, as under a merged cell, and report it.

    Its speaker is unknown instead if the table repeats names elsewhere, or the row stands apart or has a
    label of its own.
    """
    if not any(turn.speaker for turn in turns):
        return
    repeats_names = any(one.speaker and one.speaker == other.speaker for one, other in pairwise(turns))
    is_unnamed = True
    for above, turn in zip([None, *turns], turns, strict=False):
        if turn.speaker:
            is_unnamed = False
            continue
        is_apart = not above or turn.line > above.line + 1
        is_unnamed = is_unnamed or repeats_names or is_apart or _has_own_label(turn.parts[0])
        turn.is_doubtful, turn.speaker = True, UNNAMED if is_unnamed else None
        transcript.doubts.append(
            Doubt(turn.line, turn.parts[0], "no_speaker" if is_unnamed else "speaker_above")
        )


def _has_own_label(text: str) -> bool:
    line = next(read_lines(text[:LONGEST_HEADING]), None)
    if line is None or not line.label:
        return False
    return heads_notes(line) or (line.separator == "colon" and (is_capitalised(line.label) or is_field(line)))


def _unread_columns(body: Rows, header: Row, columns: Columns, text: int) -> list[str]:
    """A note for each column that holds sentences but is not read, such as a clinician's comments."""
    read = {text, *(place for kind, places in columns.items() if kind != "text" for place in places)}
    return [
        _left_out(name, "unread_column")
        for place, name in enumerate(header)
        if place not in read
        and any(row[place].count(" ") >= SHORTEST_SPEECH_WORDS - 1 for row in body.values())
    ]


def _left_out(name: str, reason: str) -> str:
    """A sheet's or a column's name, with why it is left out. The pages translate the reason."""
    return f"{name} {translations.words('en')['left_out'][reason]}"


def _fitted(row: Row, header: Row, number: int) -> Row:
    if any(row[len(header) :]):
        raise Problem("long_row", row=number)
    return widened(row, len(header))


def _cell(row: Row, places: Sequence[int] | None) -> str:
    return row[places[0]] if places else ""


def _filled_down(body: Rows, places: Sequence[int] | None) -> dict[int, str]:
    """A column's value in each row. An empty cell, such as a merged one, takes the value above it."""
    above = ""
    return {number: (above := _cell(row, places) or above) for number, row in body.items()} if places else {}


def _wanted(
    body: Rows, patients: dict[int, str], sessions: dict[int, str], options: ImportOptions, patient_id: str
) -> Rows:
    """One patient's rows; in a table that names no patients, --transcript picks a session."""
    owners = patients or (sessions if options.transcript else {})
    if not owners:
        return body
    chosen = chosen_conversation(list(owners.values()), patient_id, options)
    wanted = words_of(chosen)
    spellings = {owner for owner in set(owners.values()) if words_of(owner) == wanted}
    return {number: row for number, row in body.items() if owners[number] in spellings}


def _said(
    body: Rows, header: Row, columns: Columns, text: int, options: ImportOptions
) -> list[tuple[str | None, str]]:
    """Each row's speaker, if it names one, and its words."""
    if "speaker" in columns or "role" in columns:
        return [
            (
                (_cell(row, columns.get("speaker")) or _cell(row, columns.get("role"))).rstrip(": ") or None,
                row[text],
            )
            for row in body.values()
        ]
    said = split_labels([row[text] for row in body.values()], options)
    known = {
        text,
        *(place for kind in ("date", "time", "session", "measure") for place in columns.get(kind, ())),
    }
    unknown = any(row[place] for row in body.values() for place in range(len(header)) if place not in known)
    if unknown and not options.plain and not any(speaker for speaker, _ in said):
        raise InputError(
            'no column is headed "Speaker": put that heading above the speakers\' names, or give '
            "--plain if all the words are the patient's."
        ).shown_as("no_speaker_column")
    return said


def _stamps(body: Rows, header: Row, columns: Columns) -> dict[int, Stamp]:
    """Each row's date, from the column of dates, or else from a column of times that includes dates."""
    places = [*columns.get("date", ()), *columns.get("time", ())]
    dated = [place for place in columns.get("date", ()) if any(row[place] for row in body.values())] or [
        place for place in places if not all(NO_DATE.fullmatch(row[place]) for row in body.values())
    ]
    if not dated:
        return {}
    clocks = [place for place in places if _holds_clocks([row[place] for row in body.values()])]
    stamps: dict[int, Stamp] = {}
    for number, row in body.items():
        written = " ".join(row[dated[0]][:LONGEST_HEADING].split())
        if SERIAL_DAY.fullmatch(written):
            written = shown(DAY_ZERO + timedelta(seconds=round(float(written) * 86_400)))
        if UNIX_TIME.fullmatch(written):
            stamps[number] = unix_stamp(float(written), number)
        elif found := written and find_stamp(f"{with_dashes(written)} {_cell(row, clocks)}", number):
            stamps[number] = found[0]
        elif written:
            raise InputError(
                f'row {number} has no whole date under "{header[dated[0]]}": write it as 2024-03-12, '
                "or remove the column and give --date YYYY-MM-DD."
            ).shown_as("row_date", row=number)
    return stamps


def _holds_clocks(cells: Sequence[str]) -> bool:
    """Whether the cells are times of day, and not positions in a recording, which start at zero."""
    return all(map(CLOCK.fullmatch, cells)) and not re.match(r"00?[:.]", cells[0])
