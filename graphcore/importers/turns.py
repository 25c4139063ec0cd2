"""From a transcript to the arguments of `add`: each turn's role, time, session and id."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cache

from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import words_of
from graphcore.importers.speakers import (
    doubt_inner_labels,
    minor_clinicians,
    name_every_utterance,
    presumed_clinician,
    role_of,
    roles_of,
)
from graphcore.importers.timestamps import (
    IN_A_NAME,
    Stamp,
    default_time_on,
    evident_date_order,
    resolved_time,
)
from graphcore.importers.transcript import ImportOptions, Transcript, Utterance
from graphcore.model.transcript import NewTurn
from graphcore.model.validation import LONGEST_NAME, LONGEST_TEXT

# As much as a turn holds, cut at the last sentence's end, or else at the last space.
PIECE = re.compile(
    rf"(?=\S)(?:.{{1,{LONGEST_TEXT}}}$|.{{1,{LONGEST_TEXT - 1}}}[.!?…](?= )"
    rf"|.{{1,{LONGEST_TEXT}}}(?= )|.{{{LONGEST_TEXT}}})"
)


def new_turns(transcript: Transcript, patient_id: str, options: ImportOptions) -> list[NewTurn]:
    """The transcript's turns, each with its role, time, session and id.

    An id is a digest of the turn's day, speaker and words and of the turn before it. So a file that was
    renamed, converted or added to gives the same ids for the turns that it had.
    """
    name_every_utterance(transcript)
    doubt_inner_labels(transcript)
    roles = roles_of(transcript, patient_id, options)
    presumed = minor_clinicians(transcript, roles, options)
    if other := presumed_clinician(transcript, roles):
        roles[other] = "clinician"
        presumed.add(other)
    turns: list[NewTurn] = []
    sessions: dict[tuple[str, ...], str] = {}
    repeats: Counter[str] = Counter()
    given_ids = Counter(utterance.turn_id for utterance in transcript.utterances)
    previous, compared = "", cache(words_of)
    for utterance, said_at in zip(transcript.utterances, _times(transcript, options), strict=True):
        whole = unicodedata.normalize("NFC", " ".join(" ".join(utterance.parts).split()))
        speaker, day = utterance.speaker, said_at.date()
        session_key = (str(day), *compared(utterance.session[:LONGEST_NAME]))
        for text in PIECE.findall(whole):
            content = _digest(*session_key, " ".join(compared(speaker or "")), text)
            place = _digest(content, previous if session_key in sessions else "")
            repeats[place] += 1
            turn_id, previous = _digest(place, repeats[place]), content
            session = sessions.setdefault(session_key, f"{day}-{turn_id[:6]}")
            if utterance.turn_id and _is_kept_whole(utterance, given_ids):
                turn_id, text = utterance.turn_id, utterance.parts[0]
            turns.append(
                NewTurn(
                    text=text,
                    said_at=said_at,
                    turn_id=turn_id,
                    session=session,
                    speaker=speaker,
                    role=role_of(utterance, roles),
                    role_presumed=speaker in presumed,
                )
            )
    return turns


def _is_kept_whole(utterance: Utterance, given_ids: Counter[str | None]) -> bool:
    """Whether the file's own id can be used: it is unique, and the words fit in one turn."""
    fits = len(utterance.parts[0]) <= LONGEST_TEXT and len(utterance.turn_id or "") <= LONGEST_NAME
    return given_ids[utterance.turn_id] == 1 and fits


def _times(transcript: Transcript, options: ImportOptions) -> list[datetime]:
    """When each utterance was said: at the last date above it, or else on the session's date."""
    stamps = [utterance.stamp for utterance in transcript.utterances]
    written = [stamp for stamp in stamps if stamp]
    # `day` is matched with the first date that could be either: the name's only if there is no other.
    shown = sorted([*transcript.title_stamps, *written], key=lambda stamp: stamp.line == IN_A_NAME)
    order = options.date_order or evident_date_order(shown, options.day)

    @cache
    def opening() -> datetime:
        read = transcript.title_stamps if options.among_others or not options.day else []
        in_titles = [resolved_time(stamp, order) for stamp in read]
        if options.day and len({moment.date() for moment in in_titles}) != 1:
            return default_time_on(options.day)
        return _only_day(in_titles, written)

    return [resolved_time(stamp, order) if stamp else opening() for stamp in stamps]


def _only_day(in_titles: Sequence[datetime], written: Sequence[Stamp]) -> datetime:
    """The one date that the titles give. Raises `InputError` if they give none or several."""
    days = sorted({moment.date() for moment in in_titles})
    if len(days) == 1:
        return in_titles[0]
    if days:
        cause = f"its titles give several dates ({days[0]}, {days[-1]})"
    elif written:
        cause = f"the text above line {written[0].line} has no date"
    else:
        cause = 'it has no date, and words like "yesterday" need one'
    raise InputError(f"{cause}: give --date YYYY-MM-DD.").shown_as("which_day")


def _digest(*parts: object) -> str:
    return hashlib.blake2b("\0".join(map(str, parts)).encode(), digest_size=8).hexdigest()
