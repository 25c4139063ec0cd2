"""Finds the turns that a note quotes.

It compares words, not ids: a clinician may cut a quotation from the draft or paste another in, and a
corrected transcript gives its turns new ids. Case, accents and punctuation are ignored.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from operator import attrgetter
from unicodedata import normalize

from graphcore.model.entries import Note
from graphcore.model.graph import Graph, Record
from graphcore.model.sessions import Sessions, session_of
from graphcore.model.truth import Turn

SHORT_QUOTATION = 4
"""One of fewer words, such as "Never", could come from many turns."""
RUN_IN_SESSION, RUN_ELSEWHERE = 6, 9
"""So many words in a row are a quotation even without marks: of the note's own session, and of another."""

_QUOTATION = re.compile(r'“([^“”\n]+)”|«([^«»\n]+)»|"([^"\n]+)"')
_WORD, _ACCENT = re.compile(r"\w+"), re.compile("[\u0300-\u036f]")
_OMISSION = re.compile(r"\[(?:…|\.\.\.)\]")


def quoted_words(
    graph: Graph, turn_ids: Collection[str], among: Collection[Note] | None = None
) -> dict[str, set[str]]:
    """By the id of each note that quotes any of those turns: the words that it has from them."""
    notes = graph.notes.values() if among is None else among
    if not (notes and turn_ids):
        return {}
    sources = _Sources(graph)
    turns = [graph.turns[turn_id] for turn_id in turn_ids]
    said = "|".join(map(sources.words_of, turns))
    lengths = RUN_IN_SESSION, RUN_ELSEWHERE
    runs: dict[str | None, set[str]] = {None: set()}
    for turn in turns:
        own, anywhere = (_runs(sources.words_of(turn), length) for length in lengths)
        runs.setdefault(session_of(graph, turn), set()).update(own)
        runs[None].update(anywhere)
    found = {}
    for note in notes:
        text, plain, quotations = graph.index(_PlainNotes).of(note)
        words = runs[None].intersection(_runs(plain, RUN_ELSEWHERE))
        if note.session and note.session in runs:
            words |= runs[note.session].intersection(_runs(plain, RUN_IN_SESSION))
        # A short quotation is looked for only in the note's own session.
        is_own = bool(note.session) and note.session in runs
        if is_own or any(one in said for one in quotations):
            words |= {
                _plain(text[start:end])
                for start, end, possible in sources.of(note, text, only_if_in=said)
                if any(turn.id in turn_ids for turn in possible)
            }
        if words:
            found[note.id] = words
    return found


def notes_quoting(
    graph: Graph, turn_ids: Collection[str], among: Collection[Note] | None = None
) -> list[Note]:
    """The notes that quote any of those turns, the oldest first. `among` narrows the search."""
    return sorted(
        (graph.notes[one] for one in quoted_words(graph, turn_ids, among)), key=attrgetter("made_at")
    )


def with_sources(graph: Graph, note: Note) -> dict[str, list[tuple[str, Turn | None]]]:
    """Each section's text in pieces. A quotation comes with its turn, if that is still stored."""
    sources = _Sources(graph)

    def pieces(text: str) -> Iterator[tuple[str, Turn | None]]:
        place = 0
        for start, end, among in sources.of(note, text):
            if among:
                yield from ((text[place:start], None), (text[start:end], among[0]))
                place = end
        yield text[place:], None

    return {name: list(pieces(text)) for name, text in note.sections.items()}


class _PlainNotes:
    """An index of each note's text, its plain words, and those of its longer quotations. Filled as asked."""

    def __init__(self, graph: Graph) -> None:
        self._read: dict[str, tuple[str, str, list[str]]] = {}

    def update(self, records: Sequence[Record]) -> None:
        """Nothing to do: `of` sees that a note's text has changed."""

    def of(self, note: Note) -> tuple[str, str, list[str]]:
        text = "\n".join(note.sections.values())
        if note.id not in self._read or self._read[note.id][0] != text:
            quotations = (_plain(one) for _, _, one in _quotations(text))
            longer = [one for one in quotations if len(one.split()) >= SHORT_QUOTATION]
            self._read[note.id] = text, _plain(text), longer
        return self._read[note.id]


class _Sources:
    """Looks quotations up in a graph's turns."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._words: dict[str, str] = {}

    def words_of(self, turn: Turn) -> str:
        if turn.id not in self._words:
            self._words[turn.id] = _plain(turn.text)
        return self._words[turn.id]

    def of(self, note: Note, text: str, only_if_in: str = "") -> Iterator[tuple[int, int, list[Turn]]]:
        """Where each quotation stands in the text, with the turns that it may come from."""
        session = self._graph.index(Sessions).by_name.get(note.session or "", [])
        asked: list[int] = []
        line = -1
        for start, end, quotation in _quotations(text):
            words = _plain(quotation)
            places = [place for place, turn in enumerate(session) if words in self.words_of(turn)]
            if line == (line := text.count("\n", 0, start)):
                # After another quotation in its line, it is likeliest to be the reply to that one.
                places = [place for place in places if place - 1 in asked] or places
            asked, among = places, [session[place] for place in places]
            if len(words.split()) < SHORT_QUOTATION:
                verbatim = [turn for turn in among if quotation in turn.text]
                among = verbatim or among
            elif not among and words in (only_if_in or self._all_words):
                among = [turn for turn in self._graph.turns.values() if words in self.words_of(turn)]
            # A clinician or the agent may have repeated the patient's words.
            yield start, end, sorted(among, key=lambda turn: turn.role in ("clinician", "agent"))

    @cached_property
    def _all_words(self) -> str:
        return "|".join(map(self.words_of, self._graph.turns.values()))


def _quotations(text: str) -> Iterator[tuple[int, int, str]]:
    """The start, end and words of each stretch within quotation marks. An omission parts two stretches."""
    for found in _QUOTATION.finditer(text):
        start = found.start() + 1
        for stretch in _OMISSION.split(found[0][1:-1]):
            if _WORD.search(stretch):
                start = text.index(stretch.strip(), start)
                yield start, start + len(stretch.strip()), stretch.strip()


def _plain(text: str) -> str:
    """The words in lower case, with no accents. A space at each end makes `in` match whole words."""
    return f" {' '.join(_WORD.findall(_ACCENT.sub('', normalize('NFD', text.lower()))))} "


def _runs(plain: str, length: int) -> Iterable[str]:
    words = plain.split()
    return map(" ".join, zip(*(words[start:] for start in range(length)), strict=False))
