"""TalkBank's CHAT transcripts (.cha). The words are kept as they were said, without the coding round them.

The format is described at https://talkbank.org/manuals/CHAT.html.
"""

import re
from collections.abc import Iterator

from graphcore.clinic.translations import Problem
from graphcore.extract.lexicon.transcripts import names_a_relative, role_named
from graphcore.importers.lines import INVISIBLE, text_lines
from graphcore.importers.timestamps import Stamp, find_stamp
from graphcore.importers.transcript import Transcript, Utterance

OPENING = re.compile(r"\s*+@(?:UTF8|Begin)\b")
TIER = re.compile(r"(?P<kind>[@*%])(?P<name>[^:]{1,60})(?::\s*(?P<text>.*))?")
PATIENT_ROLES = ("subject", "target_adult", "target_child")
COMMENT_TIERS = ("com", "exp", "sit", "act")

# In order: each pattern, and what takes its place.
CODING = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"[\x15•][^\x15•]{0,200}[\x15•]|(?<!\S)\d+_\d+(?!\S)", ""),  # a place in the recording
        (r"(?<!\S)[^\s\[\]]{1,60} \[::? ([^\[\]]{1,200})\]", r"\1"),  # "gonna [: going to]"
        (r"\[[^\[\]]{0,500}\]|\([\d:.]{1,12}\)", ""),  # codes and pauses
        (r"[<>⌈⌉⌊⌋↑↓ˈˌ^‡„°∆∇]|↫[^↫]{0,60}↫", ""),  # scopes, overlaps, prosody and stuttered sounds
        (
            r"(?<!\S)(?:&[=+*]\S+|0[^\W\d]\S*|0(?= *[.?!]? *$)|www)(?!\S)",
            "",
        ),  # gestures, fragments, unsaid words
        (r"(?<!\S)&[-~]?", ""),  # the mark of a filler, "&-um"
        (r"(?<!\S)(?:xxx|yyy)(?!\S)", "[unintelligible]"),
        (r"(?<!\S)\+[./\"!]{0,3}\?", "?"),
        (r"(?<!\S)\+(?:\.\.\.|//?\.)", "…"),
        (r"(?<!\S)\+[\"/,+]{0,2}(\.?)(?!\S)", r"\1"),  # links between utterances
        (r"(?<=\w)@[\w:$&]+|[()]|(?<=[^\W\d]):", ""),  # "wee@o", "(be)cause", "so:"
        (r"(?<=\w)[_+](?=\w)", " "),
        (r"\s++", " "),
        (r" (?=[.,?!;…])", ""),
    )
]


def read_talkbank(text: str) -> Transcript:
    """Read a CHAT file. Its utterances are a sentence or less, so a speaker's consecutive ones are joined."""
    transcript = Transcript()
    turns = transcript.utterances
    stamp: Stamp | None = None
    for number, kind, name, content in _tiers(text):
        if kind == "*":
            if not re.search(r"\w", words := _spoken(content)):
                continue
            if not turns or (turns[-1].speaker, turns[-1].stamp) != (name, stamp):
                turns.append(Utterance([], name, stamp, line=number))
            turns[-1].parts.append(words)
        elif name == "Participants":
            _take_participants(content, transcript)
        elif name == "Date" and (found := find_stamp(content[:100], number)):
            stamp = found[0]
        elif name in ("Comment", "Situation", *COMMENT_TIERS):
            transcript.titles.append(content)
    return transcript


def _tiers(text: str) -> Iterator[tuple[int, str, str, str]]:
    """Each tier's line, its opening mark, its name and its content. An indented line continues a tier."""
    tiers: list[tuple[int, re.Match[str], list[str]]] = []
    for number, line in enumerate(text_lines(INVISIBLE.sub("", text)), start=1):
        if tier := TIER.fullmatch(line.strip()) if not line.startswith("\t") else None:
            tiers.append((number, tier, [tier["text"] or ""]))
        elif tiers and line[:1].isspace():
            tiers[-1][2].append(line.strip())
        elif line.strip():
            raise Problem("talkbank_line", line=number)
    for number, tier, parts in tiers:
        if tier["kind"] == "*" and tier["text"] is None:
            raise Problem("no_colon", line=number)
        yield number, tier["kind"], tier["name"].strip(), " ".join(parts).strip()


def _spoken(content: str) -> str:
    for pattern, replacement in CODING:
        content = pattern.sub(replacement, content)
    return content.strip()


def _take_participants(content: str, transcript: Transcript) -> None:
    """Take the roles from @Participants, whose entries look like "PAR Anna_Rossi Participant"."""
    for code, *names, written in (entry.split() for entry in content.split(",") if len(entry.split()) > 1):
        role = "patient" if written.lower() in PATIENT_ROLES else role_named(written)
        if role or names_a_relative(written):
            transcript.cast[code] = role or "unknown"
        if role == "patient" and names and not role_named(names[0]):
            transcript.names.append(" ".join(names).replace("_", " "))
