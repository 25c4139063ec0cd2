"""Finds the words that say when."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from graphcore.model.parse import Language, Parse
from graphcore.time.grammar import IDIOM, Chart, Grammar, Match, Phrases, common, grammar_of
from graphcore.time.history import History, PublicEvent, history_of
from graphcore.time.meanings import is_floating
from graphcore.time.settings import TimeSettings
from graphcore.time.surroundings import Surroundings
from graphcore.time.tokens import Token, as_said, tokenize, without_hesitation

_KINDS = ("UNDATED", "TIME", "HABIT")
"""The symbols that are whole expressions. Of two matches of equal length, the one listed later wins."""


class TimeExpression(Struct, frozen=True):
    """A phrase that says when, before it is resolved to dates."""

    start: int
    """With `end`, a half-open range of word indexes. The words of an anchor lie outside it."""
    end: int
    words: str
    """The expression as said, up to and including the anchor."""
    language: Language
    match: Match
    habitual: bool = False
    anchor_word: int | None = None
    """The predicate or noun that it counts from: "two years after we MARRIED"."""
    from_birth: bool = False
    """It is an age or a stage of life."""
    owner_word: int | None = None
    """Whose age: "when SHE was ten", "quando AVEVO vent'anni". None: the clause's subject's."""
    public_events: dict[str, tuple[PublicEvent, ...]] = {}
    """What each name of a public event in it may mean."""
    correction: "TimeExpression | None" = None
    """The time that the speaker went on to give in its place."""


def find_times(parse: Parse, settings: TimeSettings) -> list[TimeExpression]:
    """The longest time expressions, from left to right. Clock times and bare durations are included."""
    grammar, history = grammar_of(parse.language), history_of(parse.language, settings)
    tokens = tokenize(parse.words, grammar.contractions)
    tokens = without_hesitation(tokens, parse.words, grammar.vocabulary.hesitations)
    around = Surroundings(parse.words, tokens, grammar.vocabulary)
    chart = Chart(grammar, _words(parse, tokens, grammar, history, around), around.check)
    expressions: list[TimeExpression] = []
    position = 0
    for start in sorted(chart.at):
        if start >= position:
            usable = (m for m in chart.at[start] if m.symbol in _KINDS and _is_time(m, chart, around))
            if best := max(usable, key=lambda m: (m.end, _KINDS.index(m.symbol)), default=None):
                expressions.append(_expression(best, parse, tokens, history, around))
                position = best.end
    return expressions


def bare_years(parse: Parse, expressions: Sequence[TimeExpression]) -> list[TimeExpression]:
    """The numbers outside those expressions that would be years if their place said so: "I mean 72"."""
    grammar = grammar_of(parse.language)
    taken = {index for one in expressions for index in range(one.start, one.end)}
    if not any(word.upos == "NUM" or word.text[-1].isdigit() for word in parse.words):
        return []
    tokens = tokenize(parse.words, grammar.contractions)
    found = []
    for number in grammar.numbers.read([token.text for token in tokens]):
        start, end = tokens[number.start].word, tokens[number.end - 1].last_word + 1
        if number.symbol in ("FULL_YEAR", "SHORT_YEAR") and start not in taken:
            match = Match("TIME", number.start, number.end, "year", parts={"year": Match(*number)})
            found.append(TimeExpression(start, end, as_said(parse.words[start:end]), parse.language, match))
    return found


def _words(
    parse: Parse, tokens: Sequence[Token], grammar: Grammar, history: History, around: Surroundings
) -> Iterator[Match]:
    """Every symbol that a token or a run of tokens stands for before any rule is applied."""
    texts, weak = tuple(token.text for token in tokens), common().weak
    events = list(_longest(list(_phrases(texts, history.phrases))))
    named = {event.start for event in events if texts[event.start][0].isdigit()}  # 9/11, 23-F
    numbers = (Match(*number) for number in grammar.numbers.read(texts) if number.start not in named)
    # "El viernes un amigo…" is not the first of the month.
    articles = grammar.vocabulary.words["SOME"]
    numbers = (m for m in numbers if not (m.symbol == "DAY" and texts[m.start] in articles))
    phrases = [*_phrases(texts, grammar.phrases), *events, *numbers]
    idioms = {index: m for m in phrases if m.symbol in (IDIOM, "HOLIDAY") for index in range(m.start, m.end)}
    for match in phrases:
        idiom = None if match.symbol == "THE" else idioms.get(match.start)  # "the March on Washington"
        if idiom and match.end <= idiom.end and match.end - match.start < idiom.end - idiom.start:
            continue
        is_name = match.end - match.start == 1 and around.is_name(match.start)
        if not (is_name and around.is_actor(match.start)):
            yield Match(match.symbol, match.start, match.end, match.value, is_name or match.symbol in weak)
    for index, token in enumerate(tokens):
        # Some letters have no lower case, and must not pass for symbols.
        if token.text in grammar.steps and not token.text.isupper():
            yield Match(token.text, index, index + 1)
        if parse.words[token.word].upos in ("NOUN", "PROPN"):
            yield Match("NOUN", index, index + 1)


def _phrases(texts: tuple[str, ...], phrases: Phrases) -> Iterator[Match]:
    for start, text in enumerate(texts):
        for tokens, symbol, value in phrases.get(text, ()):
            if texts[start : start + len(tokens)] == tokens:
                yield Match(symbol, start, start + len(tokens), value)


def _longest(names: list[Match]) -> Iterator[Match]:
    """Keep the longest of the names that end together: "Princess Diana", and not the doubtful "Diana"."""
    first_start: dict[tuple[str, int], int] = {}
    for name in names:
        first_start.setdefault((name.symbol, name.end), name.start)
    return (name for name in names if name.start == first_start[name.symbol, name.end])


def _is_time(match: Match, chart: Chart, around: Surroundings) -> bool:
    when = match.parts.get("when")
    if when and when.end == match.end and any(other.find("name") for other in chart.at[when.start]):
        return False  # In "I was ten when Kennedy was shot", the "when" opens the public event.
    if match.weak or (match.end - match.start == 1 and not around.whole(match.end)):
        return False
    has_other_use = any(role in ("name", "age", "stage") for role, _ in match.walk())
    return not ((has_other_use or around.is_name(match.end - 1)) and around.is_topic(match.start))


def _expression(
    match: Match, parse: Parse, tokens: Sequence[Token], history: History, around: Surroundings
) -> TimeExpression:
    parts = dict(match.walk())
    events = {part.value: history.events[part.value] for role, part in match.walk() if role == "name"}
    start = parts["before_it"].end if "before_it" in parts else match.start
    end = parts["after_it"].start if "after_it" in parts else match.end
    if any(event.kind == "death" and event.doubtful for named in events.values() for event in named):
        end = start + 1  # "When Diana died" may be about the patient's own Diana, who must not be lost.
    if (
        (name := parts.get("name"))
        and name.symbol == "EVENT"
        and parse.words[tokens[name.start].word].text.istitle()
        and name.start > match.start
    ):
        # With a capital, "la Transición" is the public one.
        events = {
            key: tuple(event._replace(doubtful=event.doubtful and not event.countries) for event in named)
            for key, named in events.items()
        }
    anchor, owner = parts.get("anchor"), parts.get("owner") or parts.get("was")
    last_said = int(anchor.value) if anchor else tokens[match.end - 1].last_word
    usual = set(match.parts) <= {"in", "period"} and is_floating(match) and around.in_imperfect(match.start)
    return TimeExpression(
        start=tokens[start].word,
        end=tokens[end - 1].last_word + 1,
        words=as_said(parse.words[tokens[match.start].word : last_said + 1]),
        language=parse.language,
        match=match,
        habitual=match.symbol == "HABIT" or (usual and "day" not in parts),
        anchor_word=int(anchor.value) if anchor else None,
        from_birth="age" in parts or "stage" in parts,
        owner_word=tokens[owner.end - 1].word if owner else None,
        public_events=events,
    )
