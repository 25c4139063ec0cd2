"""WebVTT and SRT subtitles. A cue is one screenful of text, so cues are joined into turns."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from msgspec import Struct
from msgspec.structs import replace
from webvtt import WebVTT

from graphcore.clinic.translations import Problem
from graphcore.errors import InputError
from graphcore.extract.lexicon.transcripts import layout_words, words_of
from graphcore.importers.decoding import read_as
from graphcore.importers.lines import INVISIBLE, ends_sentence, read_lines, text_lines
from graphcore.importers.speaker_labels import split_labels
from graphcore.importers.speakers import NO_NAMES, merge_variants
from graphcore.importers.timestamps import Stamp
from graphcore.importers.titles import take_title, take_titles, take_undated_title
from graphcore.importers.transcript import UNNAMED, ImportOptions, Transcript, Utterance
from graphcore.model.transcript import Doubt

PAUSE_SECONDS = 2
TOUCHING_SECONDS = 0.5
"""A cue that starts this soon after another's end carries it on."""
FLASH_SECONDS = 0.1
"""A shorter cue only scrolls the screen."""
RESTART_SECONDS = 600
"""Times that go back by more than this belong to another recording in the same file."""
LONG_TURN_LINES = 20
"""A turn with this many lines ends at the next sentence's end or pause."""
LONGEST_INTERJECTION_WORDS = 4
NAMED_SHARE = 0.8
"""Where this share of the cues has a name, as in Zoom and Teams, one without is an unidentified speaker's."""

TIMES = re.compile(r"\d+:[\d:.,]+ ?-+>")
NOT_SAID = re.compile(r"(?:NOTE|STYLE|REGION)\b")
VOICE = re.compile(r"<v(?:\.[\w.]+)?(?: ([^<>]*))?>")
MARKUP = re.compile(r"</?(?:[cibuv]|ruby|rt|lang|font)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}", re.IGNORECASE)
WORD_TIME = re.compile(r"<\d[\d:.]{1,15}>")
NEW_VOICE = re.compile(r"(?:-|>>) ")
LABEL = re.compile(r"[^:.!?]{1,60}: ")
ELLIPSES = ("...", "…")


class Piece(Struct):
    """A line of a cue, or one voice's part of it."""

    speaker: str | None
    text: str
    line: int
    is_new_voice: bool = False
    """It opens with a dash or >>, which mark a change of speaker."""
    after_pause: bool = False
    opens_cue: bool = False


class Cue(Struct):
    """A stretch of a recording, with its times in seconds."""

    start: float
    end: float
    pieces: list[Piece]
    opens_recording: bool = False
    has_word_times: bool = False


def read_subtitles(text: str, options: ImportOptions) -> Transcript:
    lines = [line.strip() for line in text_lines(INVISIBLE.sub("", text))]
    first = next((number for number, line in enumerate(lines) if TIMES.match(line)), None)
    if first is None:
        raise Problem("no_subtitle_times")
    transcript = Transcript()
    stamp = _take_header(lines[: max(first - 1, 0)], transcript)
    return join_cues(list(_cues(lines, first, transcript)), stamp, options, transcript)


def join_cues(
    cues: Sequence[Cue], stamp: Stamp | None, options: ImportOptions, transcript: Transcript
) -> Transcript:
    """Add the cues' turns to the transcript, in the order in which they were said."""
    cues = _without_rolled_lines(cues)
    nameless = [piece for cue in cues for piece in cue.pieces if not piece.speaker]
    for piece, (speaker, said) in zip(
        nameless, split_labels([one.text for one in nameless], options), strict=True
    ):
        piece.speaker, piece.text = speaker, said
    pieces, end = list[Piece](), 0.0
    for cue in _in_spoken_order(cues):
        cue.pieces[0].opens_cue, cue.pieces[0].after_pause = True, int(cue.start) - int(end) >= PAUSE_SECONDS
        pieces += cue.pieces
        end = cue.end
    if not options.plain:
        _check_one_voice(pieces)
    _join(pieces, stamp, transcript)
    merge_variants(transcript)
    return transcript


def _take_header(lines: Sequence[str], transcript: Transcript) -> Stamp | None:
    """Record the header's lines as titles, and return the session's date if it has one.

    A WebVTT header may say when the file was written, so a date counts only beside a word for "session".
    """
    if not any(line.startswith("WEBVTT") for line in lines):
        return take_titles("\n".join(lines), transcript)
    stamp = None
    for line in read_lines("\n".join(line.removeprefix("WEBVTT").removeprefix("NOTE") for line in lines)):
        if layout_words().sessions.isdisjoint(words_of(line.text)):
            take_undated_title(line, transcript)
        elif line.is_heading:
            stamp = line.stamp
        else:
            take_title(line, transcript)
    return stamp


def _cues(lines: Sequence[str], first: int, transcript: Transcript) -> Iterator[Cue]:

    blocks = _blocks(lines, first, transcript)
    tidy = ["WEBVTT"]
    for number, payload in blocks.items():
        tidy += ["", re.sub(r"(?<=\d),(?=\d)", ".", lines[number]), *(lines[place] for place in payload)]
    with read_as("WebVTT or SRT file"):
        captions = WebVTT.from_buffer(tidy, "vtt").captions
    if len(captions) != len(blocks):
        raise Problem("bad_subtitle_times")
    for (number, payload), caption in zip(blocks.items(), captions, strict=True):
        pieces = [piece for place in payload for piece in _pieces(lines[place], place + 1)]
        start, end = (time.in_milliseconds() / 1000 for time in (caption.start_time, caption.end_time))
        is_numbered_one = number > first and lines[number - 1] == "1"
        yield Cue(
            start, end, pieces, is_numbered_one, any(WORD_TIME.search(lines[place]) for place in payload)
        )


def _blocks(lines: Sequence[str], first: int, transcript: Transcript) -> dict[int, list[int]]:
    """The indexes of each cue's text lines, by the index of its line of times.

    They are found here because the WebVTT library silently skips words that are in no cue.
    """
    blocks: dict[int, list[int]] = {}
    payload: list[int] = []
    in_note = False
    for number in range(first, len(lines)):
        line, above = lines[number], lines[number - 1]
        is_before_times = number + 1 < len(lines) and bool(TIMES.match(lines[number + 1]))
        if TIMES.match(line):
            payload = blocks[number] = []
            in_note = False
        elif not line or (is_before_times and (not above or line.isdigit())):
            continue
        elif (above and in_note) or (not above and NOT_SAID.match(line)):
            in_note = True
            if line.startswith("NOTE ") or above.startswith("NOTE"):
                transcript.titles.append(line.removeprefix("NOTE "))
        elif above or number - 2 in blocks:
            # YouTube leaves a cue's first line blank until there is one to scroll up into it.
            payload.append(number)
        else:
            raise Problem("stray_subtitle", line=number + 1)
    return blocks


def _pieces(line: str, number: int) -> Iterator[Piece]:
    parts = VOICE.split(line)
    voices = [None, *(html.unescape(voice or "").strip() or UNNAMED for voice in parts[1::2])]
    for voice, said in zip(voices, parts[::2], strict=True):
        words = html.unescape(MARKUP.sub("", said)).strip()
        mark = NEW_VOICE.match(words)
        if voice or words:
            yield Piece(voice, words[mark.end() if mark else 0 :].strip(), number, is_new_voice=bool(mark))


def _without_rolled_lines(cues: Sequence[Cue]) -> list[Cue]:
    """Remove the lines that rolling captions repeat as they scroll. In other files, repeats are kept."""
    repeats = [_lines_shown_before(before, cue) for before, cue in pairwise(cues)]
    scrolled = [(before, cue) for (before, cue), count in zip(pairwise(cues), repeats, strict=True) if count]
    is_flashed = any(before.has_word_times or cue.end - cue.start < FLASH_SECONDS for before, cue in scrolled)
    two_lines = sum(len(before.pieces) + len(cue.pieces) > 2 for before, cue in scrolled)
    if not (is_flashed or (two_lines and 2 * two_lines >= len(repeats))):
        return [cue for cue in cues if cue.pieces]
    kept: list[Cue] = []
    for cue, repeated in zip(cues, [0, *repeats], strict=True):
        if cue.pieces[repeated:]:
            kept.append(replace(cue, pieces=cue.pieces[repeated:]))
        elif repeated:
            kept[-1].end = cue.end
    return kept


def _lines_shown_before(before: Cue, cue: Cue) -> int:
    """How many of the cue's first lines are the last ones of the cue that it replaces on the screen."""
    if abs(cue.start - before.end) >= FLASH_SECONDS:
        return 0
    shown, lines = ([(piece.speaker, piece.text) for piece in one.pieces] for one in (before, cue))
    counts = range(min(len(lines), len(shown), LONG_TURN_LINES), 0, -1)
    return next((count for count in counts if shown[-count:] == lines[:count]), 0)


def _in_spoken_order(cues: Sequence[Cue]) -> list[Cue]:
    """Sort the cues by when their stretch of speech began.

    Teams writes a stretch when it ends, so a short answer can come before its long question.
    """
    stretches: list[tuple[int, float, list[Cue]]] = []
    recording, speaker = 0, None
    for before, cue in zip([None, *cues], cues, strict=False):
        if before and (cue.opens_recording or before.start - cue.start > RESTART_SECONDS):
            recording += 1
        is_same_voice = cue.pieces[0].speaker in (None, speaker)
        if before and is_same_voice and before.start <= cue.start < before.end + TOUCHING_SECONDS:
            stretches[-1][2].append(cue)
        else:
            stretches.append((recording, cue.start, [cue]))
        speaker = next((piece.speaker for piece in reversed(cue.pieces) if piece.speaker), speaker)
    return [cue for *_, stretch in sorted(stretches, key=lambda one: one[:2]) for cue in stretch]


def _check_one_voice(pieces: Sequence[Piece]) -> None:
    """Refuse subtitles that mark changes of speaker but name nobody: they would all become the patient's."""
    changes = [piece.line for piece in pieces if piece.is_new_voice]
    if len(changes) > 1 and not any(piece.speaker for piece in pieces):
        raise InputError(NO_NAMES.format(line=changes[1])).shown_as("no_speakers")


def _names_every_cue(pieces: Sequence[Piece]) -> bool:
    """Whether each cue has a name, as in Zoom and Teams, and not only those where the speaker changes."""
    names = [piece.speaker for piece in pieces if piece.opens_cue]
    is_repeated = any(name and name == following for name, following in pairwise(names))
    return sum(map(bool, names)) >= (NAMED_SHARE / 2 if is_repeated else NAMED_SHARE) * len(names)


def _join(pieces: Sequence[Piece], stamp: Stamp | None, transcript: Transcript) -> None:
    turns, names_every_cue = transcript.utterances, _names_every_cue(pieces)
    speaker: str | None = None
    turn: Utterance | None = None
    for piece in pieces:
        is_unsure = False
        if not piece.speaker and turn and speaker and speaker == turn.speaker != UNNAMED:
            is_fresh = ends_sentence(turn.parts[-1]) and not piece.text.startswith(ELLIPSES)
            if piece.is_new_voice or (is_fresh and piece.opens_cue and names_every_cue):
                piece.speaker = UNNAMED
            else:
                is_unsure = is_fresh and (piece.opens_cue or _opens_like_a_label(piece.text))
        if piece.speaker == UNNAMED != speaker:
            transcript.doubts.append(Doubt(piece.line, piece.text, "no_speaker"))
        speaker = piece.speaker or speaker
        if not piece.text.strip():
            continue
        if turn is None or turn.speaker != speaker or _is_over(turn, piece):
            turn = _interrupted(turns, speaker, piece.text)
        if turn is None:
            turns.append(turn := Utterance([piece.text], speaker, stamp, line=piece.line))
        elif turn.parts[-1].endswith(ELLIPSES) and piece.text.startswith(ELLIPSES):
            turn.parts[-1:] = [turn.parts[-1].rstrip(".…"), piece.text.lstrip(".…")]
        else:
            turn.parts.append(piece.text)
        if is_unsure:
            turn.is_doubtful = True
            transcript.doubts.append(Doubt(piece.line, piece.text, "joined"))


def _opens_like_a_label(text: str) -> bool:
    label = LABEL.match(text)
    return label is not None and layout_words().reporting.isdisjoint(words_of(label[0]))


def _is_over(turn: Utterance, following: Piece) -> bool:
    """Whether a turn ends here though the speaker is the same: at a sentence's end before a pause, or if
    long.
    """
    ended = ends_sentence(turn.parts[-1]) and not turn.parts[-1].endswith(ELLIPSES)
    if len(turn.parts) >= LONG_TURN_LINES:
        return ended or following.after_pause
    return turn.speaker is None and ended and following.after_pause


def _interrupted(turns: Sequence[Utterance], speaker: str | None, text: str) -> Utterance | None:
    """The turn whose sentence goes on after another speaker's "Mm-hm"."""
    if len(turns) < 2 or not text[0].islower():
        return None
    own, other = turns[-2:]
    is_brief = len(" ".join(other.parts).split()) <= LONGEST_INTERJECTION_WORDS
    is_open = (
        not ends_sentence(own.parts[-1]) and ends_sentence(other.parts[-1]) and "?" not in other.parts[-1]
    )
    return own if own.speaker == speaker != other.speaker and is_brief and is_open else None
