"""WebVTT and SRT. Cues break wherever the screen is full, so they are joined into turns."""

import html
import re
from collections.abc import Iterator, Sequence

from msgspec import Struct

from graphcore.errors import InputError
from graphcore.formats.labels import split_labels
from graphcore.formats.lines import text_lines
from graphcore.formats.stamps import Stamp
from graphcore.formats.text import ends_sentence, take_titles
from graphcore.formats.transcript import ImportOptions, Transcript, Utterance
from graphcore.formats.unpacking import read_as
from graphcore.formats.words import layout_words, words_of

PAUSE_SECONDS = 2
LONG_TURN_LINES = 20
"""A turn with this many lines ends at the next sentence's end or pause."""
LONGEST_INTERJECTION_WORDS = 4
NAMED_SHARE = 0.8
"""Where this share of the cues opens with a label, as Zoom's do, any label is a name."""

TIMES = re.compile(r"\d+:[\d:.,]+ ?-+>")
NOT_SAID = re.compile(r"(?:NOTE|STYLE|REGION)\b")
VOICE = re.compile(r"<v(?:\.[\w.]+)? ([^<>]+)>")
LABEL = re.compile(r"([^:.!?\"“][^:!?\"“]{0,60}): (.*)")
MARKUP = re.compile(r"</?(?:[cibuv]|ruby|rt|lang|font)\b[^<>]*>|<[\d:.]+>|\{\\[^{}]*\}|^(?:-|>>) ", re.I)
ELLIPSES = ("...", "…")


class Piece(Struct):
    """A line of a cue, or one voice's part of it."""

    speaker: str | None
    text: str
    after_pause: bool
    opens_cue: bool


def read_cues(text: str, options: ImportOptions) -> Transcript:
    lines = [line.strip() for line in text_lines(text)]
    first = next((number for number, line in enumerate(lines) if TIMES.match(line)), None)
    if first is None:
        raise InputError("it has no cue with times such as 00:00:01.000 --> 00:00:04.000: save it as .txt.")
    transcript = Transcript()
    above = [line.removeprefix("WEBVTT").removeprefix("NOTE") for line in lines[: max(first - 1, 0)]]
    stamp = take_titles("\n".join(above), transcript)
    _check_blocks(lines, first)
    pieces = list(_pieces(lines[first:]))
    if not any(piece.speaker for piece in pieces) and not options.plain:
        _take_labels(pieces, options)
    _join(pieces, stamp, transcript)
    return transcript


def _check_blocks(lines: Sequence[str], first: int) -> None:
    """The library would pass over words that have no times, and say nothing."""
    for number in range(first + 1, len(lines)):
        line, following = lines[number], "".join(lines[number + 1 : number + 2])
        timed = TIMES.match(line) or TIMES.match(following)
        if line and not (lines[number - 1] or timed or NOT_SAID.match(line)):
            raise InputError(
                f"line {number + 1} is in no cue: give it times, or remove the empty line above it."
            )


def _pieces(lines: Sequence[str]) -> Iterator[Piece]:
    from webvtt import WebVTT

    subrip = "," in lines[0].partition(">")[0]
    with read_as("WebVTT or SRT file"):
        cues = WebVTT.from_buffer(
            ["1", *lines] if subrip else ["WEBVTT", "", *lines], "srt" if subrip else "vtt"
        )
    if len(cues) != sum(bool(TIMES.match(line)) for line in lines):
        raise InputError("some of its cues have no number, or times that cannot be read: export it again.")
    end = 0
    for cue in cues.captions:
        after_pause, opens_cue = cue.start_in_seconds - end >= PAUSE_SECONDS, True
        for line in cue.lines:
            parts = VOICE.split(line)
            for voice, said in zip(["", *parts[1::2]], parts[::2], strict=True):
                speaker, words = html.unescape(voice) or None, html.unescape(MARKUP.sub("", said)).strip()
                if speaker or words:
                    yield Piece(speaker, words, after_pause and opens_cue, opens_cue)
                    opens_cue = False
        end = cue.end_in_seconds


def _take_labels(pieces: Sequence[Piece], options: ImportOptions) -> None:
    for piece, (speaker, said) in zip(
        pieces, split_labels([one.text for one in pieces], options), strict=True
    ):
        piece.speaker, piece.text = speaker, said
    openings = [piece for piece in pieces if piece.opens_cue]
    others = [
        (piece, label)
        for piece in openings
        if not piece.speaker and (label := LABEL.match(piece.text)) and not _is_prose(label[1])
    ]
    if len(others) + sum(bool(piece.speaker) for piece in openings) >= max(2, NAMED_SHARE * len(openings)):
        for piece, label in others:
            piece.speaker, piece.text = label.groups()


def _is_prose(label: str) -> bool:
    return not layout_words().prose.isdisjoint(words_of(label.partition("(")[0]))


def _join(pieces: Sequence[Piece], stamp: Stamp | None, transcript: Transcript) -> None:
    turns = transcript.utterances
    speaker: str | None = None
    turn: Utterance | None = None
    for piece in pieces:
        speaker = piece.speaker or speaker
        if not piece.text.strip():
            continue
        if turn is None or turn.speaker != speaker or _is_over(turn, piece):
            turn = _interrupted(turns, speaker, piece.text)
        if turn is None:
            turns.append(turn := Utterance([piece.text], speaker, stamp))
        elif turn.parts[-1].endswith(ELLIPSES) and piece.text.startswith(ELLIPSES):
            turn.parts[-1:] = [turn.parts[-1].rstrip(".…"), piece.text.lstrip(".…")]
        else:
            turn.parts.append(piece.text)


def _is_over(turn: Utterance, following: Piece) -> bool:
    """With no speakers to end them, turns end where a sentence does, before a pause."""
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
