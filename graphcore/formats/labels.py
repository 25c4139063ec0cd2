"""Which labels of a text file are speakers' names.

A colon alone makes no speaker: "She said: go" continues a turn. So the whole file decides.
"""

import re
from collections import Counter
from collections.abc import Sequence

from graphcore.formats.lines import Line, read_lines
from graphcore.formats.transcript import ImportOptions
from graphcore.formats.words import (
    SHORTEST_ABBREVIATION,
    is_person_word,
    layout_words,
    role_named,
    weekdays,
    words_of,
)

FREQUENT_SHARE = 0.2
FREQUENT_COUNT = 3
"""A label that opens this share and this number of the labelled lines is a name, however it is written."""
DIALOGUE_SHARE = 0.5
"""Where nothing else shows a dialogue, this share of the lines must have a speaker."""

Name = tuple[str, ...]


def speakers_by_line(lines: Sequence[Line], options: ImportOptions) -> dict[int, str]:
    """By line number, each name as first written. Empty for prose."""
    given = {words_of(name) for name in (*options.speakers, *options.companions)}
    labelled = _possible_names([line for line in lines if line.label], given)
    if labelled and " ".join(labelled[0].name) in layout_words().columns and labelled[0].separator == "tab":
        del labelled[0]

    marked = [line for line in labelled if line.separator != "loose"]
    found = _spoken(marked, _marked_names(marked, given))
    loose = _spoken(labelled, _loose_names(labelled, given))
    if len(loose) > 2 * len(found) and len(set(loose.values())) > 1:
        return loose

    turns = Counter(found.values())
    is_dialogue = (
        any(words_of(name) in given or role_named(name) for name in turns)
        or len(found) >= DIALOGUE_SHARE * sum(not line.is_heading for line in lines)
        or 1 < len(turns) < len(found)
    )
    return found if is_dialogue else {}


def split_labels(texts: Sequence[str], options: ImportOptions) -> list[tuple[str | None, str]]:
    """The speaker, if any, and the words of each cue or cell."""
    lines = {line.number: line for line in read_lines("\n".join(" ".join(text.split()) for text in texts))}
    speakers = {} if options.plain else speakers_by_line(list(lines.values()), options)
    return [
        (speakers[number], lines[number].said) if number in speakers else (None, text)
        for number, text in enumerate(texts, start=1)
    ]


def is_field(line: Line) -> bool:
    """Such as "Session 3: the move" or "Date of birth: 1950"."""
    words = [word for word in line.name if not word.isdigit()]
    known = layout_words()
    ends = {*words[:1], *words[-1:]} if line.separator != "loose" else set()
    return bool(ends & known.headings or ends & known.other_dates)


def _possible_names(lines: Sequence[Line], given: set[Name]) -> list[Line]:
    """A field's or a weekday's name may be a person's ("Dr Page", "Domingo"), if it takes many turns."""
    counts = Counter(line.name for line in lines)
    many = max(1, FREQUENT_SHARE * len(lines))

    def is_possible(line: Line) -> bool:
        is_weekday = len(line.name[0]) > SHORTEST_ABBREVIATION and weekdays().issuperset(line.name)
        return not _is_prose(line) and (counts[line.name] > many or not (is_weekday or is_field(line)))

    return [line for line in lines if line.name in given or is_possible(line)]


def _is_prose(line: Line) -> bool:
    """The initial of "Anna I." is no pronoun."""
    words = [line.name[0], *(word for word in line.name[1:] if len(word) > 1)]
    return len(line.name) > 1 and line.separator != "tab" and not layout_words().prose.isdisjoint(words)


def _marked_names(lines: Sequence[Line], given: set[Name]) -> set[Name]:
    """Those before a colon or a tab."""
    counts = Counter(line.name for line in lines)
    frequent = max(FREQUENT_COUNT, FREQUENT_SHARE * len(lines))
    in_lower_case = sum(str(line.label).islower() for line in lines) > len(lines) / 2
    all_indented = all(line.indented for line in lines)

    def stands_as_a_name(line: Line) -> bool:
        label = str(line.label)
        written_so = (
            line.separator == "tab"
            or _is_capitalised(label)
            or (in_lower_case and label.islower())
            or (label[0].isupper() and any(map(is_person_word, line.name)))
        )
        return written_so and (all_indented or not line.indented)

    return {
        line.name
        for line in lines
        if line.name in given or counts[line.name] >= frequent or stands_as_a_name(line)
    }


def _loose_names(lines: Sequence[Line], given: set[Name]) -> set[Name]:
    """Those before a dash or alone on their line, where any short sentence could stand."""
    counts = Counter(line.name for line in lines)
    frequent = max(2, FREQUENT_SHARE * len(lines))
    return {
        line.name
        for line in lines
        if _is_capitalised(str(line.label))
        and not str(line.label).endswith(".")
        and (line.name in given or role_named(str(line.label)) or counts[line.name] >= frequent)
    }


def _is_capitalised(label: str) -> bool:
    """Like "Anna de Rossi (daughter)", and unlike "She said" or "Well. Anyway"."""
    words = label.partition("(")[0].split()
    particles = layout_words().name_particles
    sentences = any(re.fullmatch(r"\w{5,}\.", word) for word in words[:-1])
    return not (
        sentences or words[0][0].islower() or any(w[0].islower() and w not in particles for w in words)
    )


def _spoken(lines: Sequence[Line], names: set[Name]) -> dict[int, str]:
    spellings: dict[Name, str] = {}
    return {
        line.number: spellings.setdefault(line.name, str(line.label)) for line in lines if line.name in names
    }
