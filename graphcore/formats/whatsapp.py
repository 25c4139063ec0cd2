"""WhatsApp's exported chats: "[date, time] Name: text" on iOS, and "date, time - Name: text" on Android."""

import re

from graphcore.formats.lines import COLOURS, INVISIBLE, text_lines
from graphcore.formats.stamps import find_stamp
from graphcore.formats.text import take_titles
from graphcore.formats.transcript import Transcript, Utterance
from graphcore.formats.words import role_named, without_notices

MOST_TITLES = 5
IOS_MARK = "\u200e"
"""iOS puts it before the words that nobody typed."""

_WHEN = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4},? \d\d?[:.]\d\d[\d:.]{0,3}(?: ?[AaPp]\.? ?[Mm]\.?)?"
MESSAGE = re.compile(
    rf"{IOS_MARK}?(?:\[(?P<ios>{_WHEN})\]|(?P<android>{_WHEN}) [-–]) "
    r"(?:(?P<name>[^:\"“«]{1,80}):(?: |$))?(?P<text>.*)"
)
AROUND_NAME = re.compile(r"^~ |[\u200e\u202a-\u202e]")


def read_chat(text: str) -> Transcript | None:
    """None if the text is no such chat. In one, only a stamp starts a message, whatever else a line holds."""
    lines = [" ".join(line.split()) for line in text_lines(COLOURS.sub("", text))]
    messages = [MESSAGE.match(line) for line in lines]
    if not _is_chat(lines, messages):
        return None
    first = next(number for number, message in enumerate(messages) if message)
    transcript = Transcript()
    take_titles("\n".join(lines[:first]), transcript)
    parts: list[str] = []
    for number in range(first, len(lines)):
        if not (message := messages[number]):
            parts.append(_typed(lines[number]))
            continue
        parts = []
        if message["name"]:
            found = find_stamp(message["ios"] or message["android"], number + 1)
            name = AROUND_NAME.sub("", message["name"])
            transcript.utterances.append(Utterance(parts, name, found[0] if found else None))
        is_said = message["name"] and not message["text"].startswith(IOS_MARK)
        (parts if is_said else transcript.titles).append(_typed(message["text"]))
    transcript.utterances = [said for said in transcript.utterances if any(said.parts)]
    transcript.titles = list(filter(None, dict.fromkeys(transcript.titles)))
    return transcript


def _typed(text: str) -> str:
    pieces = (without_notices(piece.strip(), "chat_notices") for piece in INVISIBLE.split(text))
    return " ".join(pieces).strip()


def _is_chat(lines: list[str], messages: list[re.Match[str] | None]) -> bool:
    """A diary or a transcript may have such stamps too, but not on every turn and before a name."""
    stamped = [message for message in messages if message]
    names = {message["name"] for message in stamped}
    if not any(names):
        return False
    if any(
        IOS_MARK in one[0]
        or (not one["name"] and "whatsapp" in one["text"].lower())
        or _typed(one["text"]) != one["text"]
        for one in stamped
    ):
        return True
    above = filter(None, lines[: messages.index(stamped[0])])
    unstamped = (line for line, message in zip(lines, messages, strict=True) if not message and ": " in line)
    labels = {line.partition(": ")[0] for line in unstamped}
    return (
        2 * sum(bool(message["name"]) for message in stamped) > len(stamped)
        and len(list(above)) <= MOST_TITLES
        and not any(label in names or role_named(label) for label in labels)
    )
