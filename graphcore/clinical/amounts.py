"""Reads the amounts and ratings that a patient tells of themselves: drinks, hours of sleep, "a 7 out of 10".

The words around a number say what it measures. The clause's relation and claims say whose it is, whether it
happened and when. A number for which any of that is unclear is left out.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial
from typing import Literal, NamedTuple

from graphcore.claims.standing import ClaimIndex, is_rejected
from graphcore.clinical.goal_words import stem
from graphcore.clinical.homework import LAST_SENTENCES, exchange_of
from graphcore.clinical.measure_words import MeasureWords, Number, measure_words, numbers
from graphcore.clinical.phrases import Pattern, Stretch
from graphcore.clinical.readings import Readings
from graphcore.extract.lexicon.substances import substance_keys, substance_stems
from graphcore.model.by_turn import ByTurn
from graphcore.model.claims import Claim, is_sure
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, derived_id
from graphcore.model.parse import Language
from graphcore.model.personal import Excerpt, Relation, is_person_or_pet
from graphcore.model.truth import Turn

AmountKind = Literal["rating", "sleep", "weight", "substance", "count"]

FIELDS = ("measure", "substance", "symptom")
SCALES = (5, 10, 100)
SHORT_ANSWER = 14
"""In tokens. A longer sentence takes no scale or subject from the question before it."""
MOST_DAYS = 31
"""An amount of an earlier time is plotted only if that time is known to within so many days."""
WIDEST_RANGE = 2.5
"""Of "two or three", the ratio of the ends. Numbers that lie further apart are no estimate of one amount."""
RULERS = ("importance", "confidence", "readiness")
"""These rate one change or another, so two of them are comparable only if they name the same substance."""
HOURS_ASLEEP = 18
BODY_WEIGHTS = {"kg": (25, 350), "lb": (55, 770), "st": (4, 55)}
POUNDS_A_STONE = 14


class Measure(NamedTuple):
    """What a number counts. Only amounts of the same measure may be compared."""

    kind: AmountKind
    subject: str = ""
    """What is rated, the substance, or the symptom's keys."""
    form: str = ""
    """A substance's form, such as wine, or a rating's qualifier."""
    unit: str = ""
    """For a rating, the top of its scale. Empty if it was not said."""
    period: str = ""
    """`day`, `week`, `month`, or `occasion` for what was taken on one particular day."""


class Amount(NamedTuple):
    id: str
    measure: Measure
    low: float
    high: float
    day: date
    name: str
    """The patient's words for what is counted: "cans of lager"."""
    words: Excerpt
    question: Excerpt | None
    """The clinician's question, if the measure is taken from it."""
    is_fix: bool
    """It corrects a slip."""


class _Reading(NamedTuple):
    measure: Measure
    name: str = ""
    is_asked: bool = False
    extra: float = 0.0


def amounts(graph: Graph, now: datetime, among: Sequence[Turn] | None = None) -> Iterator[Amount]:
    """All that had been told by `now`, in the order said. `among` narrows that to one session's turns."""
    turns, readings = among or graph.index(ByTurn).turns, graph.index(Readings)
    for before, turn in zip([None, *turns], turns, strict=False):
        if turn.role == "patient" and turn.said_at <= now:
            yield from readings.of("amounts", before, turn, partial(_told_in, graph, before, turn))


def _told_in(graph: Graph, before: Turn | None, turn: Turn) -> list[Amount]:
    exchange = exchange_of(before, turn) if before else None
    if not (language := turn.language or (exchange.language if exchange else None)):
        return []
    claims = (graph.claims[one] for one in graph.index(ClaimIndex).by_turn.get(turn.id, ()))
    own = [one for one in claims if one.field in FIELDS or is_sure(one)]
    question = asked_for_amount(exchange.asked, exchange.language) if exchange else None
    if not (question or any(one.field in FIELDS for one in own)):
        return []
    asked = Excerpt(before.id, question.start, question.end) if before and question else None
    return [*_in_turn(graph, turn, language, own, asked), *_no_attacks(graph, turn, language, own)]


def _no_attacks(graph: Graph, turn: Turn, language: Language, claims: list[Claim]) -> Iterator[Amount]:
    """A week or a month without a symptom counts as 0: "no migraines this week"."""
    words, today = measure_words(language), graph.local_day(turn.said_at)
    for claim in claims:
        relation = graph.relations.get(claim.relation_id or "")
        is_own = claim.field == "symptom" and claim.holder_id == SELF and not is_rejected(graph, claim)
        if not (is_own and is_sure(claim) and claim.keys and relation and relation.status == "negated"):
            continue
        clause = Stretch(turn.text, relation.start, relation.end)
        start = turn.text.lower().find(claim.value.lower(), clause.start, clause.end)
        before = Stretch(turn.text, clause.start, max(start, clause.start))
        periods = [name for name in ("week", "month") if clause.has(words.periods[name])]
        first, last = (relation.when and relation.when.days) or (None, None)
        is_recent = first and last and (today - first).days <= MOST_DAYS
        if last and is_recent and len(periods) == 1 and before.precedes(len(before.tokens), words.none):
            measure = Measure("count", " ".join(sorted(claim.keys)), period=periods[0])
            said = Excerpt(turn.id, clause.start, clause.end)
            point_id = derived_id("point", turn.id, start)
            yield Amount(point_id, measure, 0, 0, min(last, today), claim.value, said, None, False)


def asked_for_amount(turn: Turn, language: Language) -> Stretch | None:
    """The end of a clinician's turn, if it speaks of something that is measured."""
    words = measure_words(language)
    if not (last := list(Stretch(turn.text).sentences())[-LAST_SENTENCES:]):
        return None
    question = Stretch(turn.text, last[0].start)
    return question if question.has(words.anything) else None


def _in_turn(
    graph: Graph, turn: Turn, language: Language, claims: list[Claim], asked: Excerpt | None
) -> Iterator[Amount]:
    relations, units = graph.index(ByTurn).relations(turn.id), graph.index(ByTurn).units(turn.id)
    for sentence in Stretch(turn.text).sentences():
        found = numbers(sentence, language)
        if found and len(Stretch(turn.text, 0, sentence.end).tokens) > SHORT_ANSWER:
            asked = None
        question = Stretch(graph.turns[asked.turn_id].text, asked.start, asked.end) if asked else None
        for number in found:
            start = sentence.part(number.first).start
            relation = next((one for one in reversed(relations) if one.start <= start < one.end), None)
            unit = next((one for one in units if one.start <= start < one.end), None)
            if unit is None or unit.is_false or unit.act == "question":
                continue
            clause = Stretch(turn.text, (relation or unit).start, (relation or unit).end)
            near = [one for one in claims if one.start <= start < one.end]
            mention = _Mention(
                graph, turn, language, sentence, found, number, clause, relation, near, question
            )
            if (reading := mention.reading()) and (day := mention.day()):
                meant, end = mention.as_corrected()
                yield Amount(
                    derived_id("point", turn.id, start),
                    reading.measure,
                    round(meant.low + reading.extra, 2),
                    round(meant.high + reading.extra, 2),
                    day,
                    reading.name,
                    Excerpt(turn.id, clause.start, end),
                    asked if reading.is_asked else None,
                    any(one.change == "fix" for one in mention.claims),
                )
        if found:
            asked = None


@dataclass
class _Mention:
    """One number, with all that is around it."""

    graph: Graph
    turn: Turn
    language: Language
    sentence: Stretch
    all_numbers: Sequence[Number]
    number: Number
    clause: Stretch
    relation: Relation | None
    near_claims: list[Claim]
    question: Stretch | None
    """The clinician's, if the number is in a short answer to it."""

    @property
    def words(self) -> MeasureWords:
        return measure_words(self.language)

    @cached_property
    def claims(self) -> list[Claim]:
        """The clause's claims that have this number in their amount, or else all of them."""
        said = f" {self.sentence.part(self.number.first, self.number.stop).line} "
        having = [
            one for one in self.near_claims if said in f" {Stretch(f'{one.amount} {one.frequency}').line} "
        ]
        return having or self.near_claims

    def reading(self) -> _Reading | None:
        number, words, sentence = self.number, self.words, self.sentence
        if any(sentence.precedes(number.first, one) for one in (words.origin, words.not_a_level)):
            return None
        if number.high > max(number.low, 1) * WIDEST_RANGE or not self._is_own_fact():
            return None
        if any(sentence.after(stop, words.difference) for stop in (number.stop, number.stop + 1)):
            return None
        return self._sleep() or self._weight() or self._count() or self._substance() or self._rating()

    def as_corrected(self) -> tuple[Number, int]:
        """The number or, after "sorry, I mean", the one that replaces it; and where the words for it end."""
        rest = Stretch(self.turn.text, self.sentence.part(self.number.first).start).part(0, SHORT_ANSWER)
        for later in numbers(rest, self.language)[1:]:
            if not later.is_article and rest.precedes(later.first, self.words.correcting):
                return later, max(self.clause.end, rest.part(later.first, later.stop).end)
        return self.number, self.clause.end

    def day(self) -> date | None:
        """The day that it is true of. None if that is some unknown earlier time."""
        said_on, relation = self.graph.local_day(self.turn.said_at), self.relation
        states = {one.state for one in self.claims}
        days = relation.when.days if relation and relation.when else None
        if relation and relation.tense == "past" and days and days[1] and days[1] < said_on:
            return days[1] if days[0] and (days[1] - days[0]).days <= MOST_DAYS else None
        is_recent = bool(days and days[0] and (said_on - days[0]).days <= MOST_DAYS)
        is_recent |= not days and self.question is not None and self.question.has(self.words.periods["week"])
        is_past = "now" not in states and (
            bool(states) or (relation is not None and relation.tense == "past")
        )
        return None if is_past and not is_recent else said_on

    def _is_own_fact(self) -> bool:
        claims, relation = self.claims, self.relation
        if any(one.holder_id != SELF or is_rejected(self.graph, one) for one in claims):
            return False
        if any(one.field == "goal" and is_sure(one) for one in claims):
            return False
        if relation is None:
            return bool(self.question) or any(map(is_sure, claims))
        subjects = [self.graph.entities[one] for one in relation.subjects if one in self.graph.entities]
        is_shared = SELF in relation.subjects and bool(relation.subject_words)
        if is_shared or any(is_person_or_pet(one) or one.owner_id not in (None, SELF) for one in subjects):
            return False
        # "Maybe four hours" and "I'd give it six out of ten" are estimates of a fact.
        is_rating = self.question or _top_after(self.sentence, self.all_numbers, self.number, self.words)
        is_estimate = relation.status == "hypothetical" and (
            relation.modality in ("belief", "possibility")
            or (relation.modality == "condition" and bool(is_rating))
        )
        is_claimed = any(
            one.state == "now" and (one.amount or one.frequency) and is_sure(one) for one in claims
        )
        return not relation.negated and (
            relation.status == "happened" or (is_estimate and (is_claimed or bool(self.question)))
        )

    def _about(self, pattern: Pattern) -> bool | None:
        """False if the clause has the words, True if only the question does, and otherwise None."""
        if self.clause.has(pattern):
            return False
        return True if self.question and self.question.has(pattern) else None

    def _sleep(self) -> _Reading | None:
        words, number = self.words, self.number
        is_bare = self._is_bare() and self.question is not None and self.question.has(words.hours)
        if not (self.sentence.after(number.stop, words.hours) or is_bare) or number.high > HOURS_ASLEEP:
            return None
        is_asked = self._about(words.sleep)
        if is_asked is None and any(
            not one.value and Stretch(one.held_as).has(words.sleep) for one in self.claims
        ):
            is_asked = False  # The resolver takes "I'm up to six hours" to be about sleep.
        around = [self.clause, *([self.question] if self.question and (is_asked or is_bare) else [])]
        if is_asked is None or any(one.has(words.not_night) for one in around):
            return None
        if is_asked and self.relation and not self.relation.lead_in and not self.claims:
            return None
        is_limited = self.clause.has(words.only_sometimes) or (
            self.clause.has(words.periods["week"]) and not self.clause.has(words.periods["day"])
        )
        return None if is_limited else _Reading(Measure("sleep"), is_asked=is_asked or is_bare)

    def _weight(self) -> _Reading | None:
        words, number = self.words, self.number
        units = {**words.weights, "st": words.stone}
        unit = next((name for name, one in units.items() if self.sentence.after(number.stop, one)), None)
        if unit is None and self.clause.has(words.weight) and any(map(is_sure, self.claims)):
            is_weighed = self.sentence.precedes(number.first, words.weight) and self._ends_phrase(number.stop)
            return _Reading(Measure("weight")) if is_weighed and number.low >= BODY_WEIGHTS["kg"][0] else None
        if unit is None or not BODY_WEIGHTS[unit][0] <= number.low <= BODY_WEIGHTS[unit][1]:
            return None
        is_asked = self._about(words.weight)
        is_told_as_measure = unit != "lb" and any(
            one.field == "measure" and is_sure(one) for one in self.claims
        )
        if is_asked is None and not is_told_as_measure:
            return None
        pounds = [one.low for one in self.all_numbers if one.first == number.stop + 1 and not one.is_article]
        extra = pounds[0] / POUNDS_A_STONE if unit == "st" and pounds and pounds[0] < POUNDS_A_STONE else 0
        return _Reading(Measure("weight", unit=unit), is_asked=bool(is_asked), extra=extra)

    def _count(self) -> _Reading | None:
        """Of a symptom that comes in attacks: "three panic attacks last week"."""
        for claim in self.near_claims:
            named = Stretch(claim.value).tokens
            follows = self.sentence.tokens[self.number.stop : self.number.stop + len(named)] == named
            if (
                claim.field == "symptom"
                and is_sure(claim)
                and claim.keys
                and follows
                and not self.number.is_article
            ):
                period = self._period(self.number.stop + len(named))
                measure = Measure("count", " ".join(sorted(claim.keys)), period=period or "")
                return _Reading(measure, claim.value) if period else None
        return None

    def _substance(self) -> _Reading | None:
        words, number, sentence = self.words, self.number, self.sentence
        claims = [one for one in self.near_claims if one.field == "substance"]
        if not claims:
            return None
        units = ((name, sentence.after(number.stop, one)) for name, one in words.units.items())
        unit, stop = next(((name, end) for name, end in units if end), ("", number.stop))
        stop = sentence.after(stop, words.and_a_half) or stop
        of = sentence.after(stop, words.of) if unit else None
        keys = self._substance_at(of or stop)
        if keys:
            stop = (of or stop) + 1
        elif of or (not unit and (number.is_article or not self._ends_phrase(stop))):
            return None
        name = sentence.part(number.stop, stop).said
        if not keys:
            keys = self._substance_at(number.stop) or self._substance_meant(claims)
        if not name and self.question and (asked := _named(self.question, words.units)):
            unit, places = asked[0], self.question.find(words.units[asked[0]]) or range(0)
            name = self.question.part(places.start, places.stop).said
        period = self._period(stop)
        is_counted = stop > number.stop
        if not (is_counted or unit or any(map(is_sure, claims))) or (
            keys[:1] == ("gambling",) and not is_counted
        ):
            return None
        # "I'm down to three cups" goes on from an earlier amount, which must supply what it leaves out.
        goes_on = is_counted and not number.is_article and any(one.change == "new" for one in self.claims)
        if period is None and goes_on and not self.clause.has(words.only_sometimes):
            period = ""
        if period is None or not (
            keys or (unit and not any(one.value and one.value != name for one in claims))
        ):
            return None
        is_asked = self.question is not None and (
            stop == number.stop or not self.clause.has(words.periods.get(period, words.anything))
        )
        return _Reading(
            Measure("substance", "".join(keys[:1]), "".join(keys[1:2]), unit, period), name, is_asked
        )

    def _substance_meant(self, claims: Sequence[Claim]) -> tuple[str, ...]:
        """Where the amount names none: that of the last word before it, or else the clause's only one."""
        listed = set(substance_stems(self.language).values())
        claimed = {one.keys for one in claims if one.keys in listed}
        before = Stretch(self.turn.text, self.clause.start, self.sentence.part(self.number.first).start)
        verb = substance_keys([self.relation.lemma] if self.relation else [])
        named = next(filter(None, map(self._substance_named, reversed(before.tokens))), verb)
        fitting = [keys for keys in claimed if not named or keys[0] == named[0]]
        return fitting[0] if len(fitting) == 1 else named

    def _substance_at(self, place: int) -> tuple[str, ...]:
        return self._substance_named("".join(self.sentence.tokens[place : place + 1]))

    def _substance_named(self, token: str) -> tuple[str, ...]:
        return substance_stems(self.language).get(stem(token, self.language), ())

    def _period(self, stop: int) -> str | None:
        """How often the amount is taken, by the words up to the next number, the clause or the question."""
        words, relation = self.words, self.relation
        if self.clause.has(words.only_sometimes):
            return None
        later = (one.first for one in self.all_numbers if one.first >= stop and not one.is_article)
        after = self.sentence.part(stop, next(later, None))
        after = Stretch(after.text, after.start, max(after.start, min(after.end, self.clause.end)))
        days = relation.when.days if relation and relation.when and relation.tense == "past" else None
        for said in (after, self.clause, *filter(None, [self.question])):
            periods = [name for name, pattern in words.periods.items() if said.has(pattern)]
            if said is after and len(periods) > 1:  # "two a day last week"
                periods = [min(periods, key=lambda name: (after.find(words.periods[name]) or range(0)).start)]
            if periods:
                return periods[0] if len(periods) == 1 else None
            if said is self.clause and days and days[0] and days[1] and (days[1] - days[0]).days <= 1:
                return "occasion"
        return None

    def _ends_phrase(self, stop: int) -> bool:
        """Whether no noun follows, so that the number counts what was being spoken of: "twenty a day"."""
        following = self.sentence.tokens[stop : stop + 1]
        is_period = any(self.sentence.after(stop, one) for one in self.words.periods.values())
        return (
            not following
            or not following[0].isalnum()
            or is_period
            or self.sentence.after(stop, self.words.hedges) is not None
        )

    def _is_bare(self) -> bool:
        """Whether it is the sentence's only number, and has no unit."""
        counted = [one for one in self.all_numbers if not one.is_article]
        return counted == [self.number] and self._ends_phrase(self.number.stop)

    def _own_words(self) -> Stretch:
        """The clause or, if it holds several ratings, the part of it that has this one."""
        if len(self.words.out_of.findall(self.clause.line)) < 2:
            return self.clause
        cuts = [
            place for place, token in enumerate(self.sentence.tokens) if self.words.joins.fullmatch(token)
        ]
        first = max((place for place in cuts if place < self.number.first), default=0)
        return self.sentence.part(
            first, min((place for place in cuts if place > self.number.first), default=None)
        )

    def _rating(self) -> _Reading | None:
        words, number = self.words, self.number
        top = _top_after(self.sentence, self.all_numbers, number, words)
        if number.is_article or (top is None and not self._is_bare()):
            return None
        if top and not self._ends_phrase(top.stop) and not self.claims:  # "nine out of ten people"
            return None
        asked_top = scale_in(self.question, self.language) if self.question else None
        highest = top.high if top else asked_top
        start = self.sentence.part(number.first).start
        before = Stretch(self.turn.text, self.clause.start, start)
        earlier = _named(before, words.rated)[::-1] or _named(self.clause, words.rated)
        if top and not earlier:  # "My mood was low, but now it's 7 out of 10"
            earlier = _named(self.sentence.part(0, number.first), words.rated)[::-1]
        asked = _named(self.question, words.rated) if self.question else []
        if not (rated := earlier or asked) or number.high > (highest or max(SCALES)):
            return None
        if highest is None and not any(one.field == "measure" and is_sure(one) for one in self.claims):
            return None
        sources = [self._own_words(), *([self.question] if self.question and not earlier else [])]
        qualifiers = sorted({name for said in sources for name in _named(said, words.qualifiers)})
        if rated[0] != "pain":
            qualifiers = [name for name in qualifiers if name in ("worst", "best")]
        if rated[0] in RULERS:
            named = (self._substance_named(token) for said in sources for token in said.tokens)
            qualifiers = [next(filter(None, named), (self.turn.id,))[0]]
        measure = Measure("rating", rated[0], " ".join(qualifiers), f"{highest:g}" if highest else "")
        return _Reading(measure, is_asked=not earlier or (top is None and asked_top is not None))


def _top_after(said: Stretch, found: Sequence[Number], number: Number, words: MeasureWords) -> Number | None:
    """The 10 of "7 out of 10"."""
    place = said.after(number.stop, words.out_of)
    top = next((one for one in found if one.first == place and one.high in SCALES), None)
    is_date = top is not None and said.tokens[top.stop : top.stop + 1] == ["/"]
    return None if is_date else top


def scale_in(question: Stretch, language: Language) -> float | None:
    """The top of the scale that a question gives: "out of ten", "from 0 to 10"."""
    words, found = measure_words(language), numbers(question, language)
    found = [one for one in found if not one.is_article]
    for place, number in enumerate(found):
        has_bottom = any(one.low <= 1 for one in found[: place + 1])
        if number.high in SCALES and (has_bottom or question.precedes(number.first, words.out_of)):
            return number.high
    return None


def _named(said: Stretch, patterns: dict[str, Pattern]) -> list[str]:
    """The names of the patterns that match, in the order of the words."""
    places = {name: found.start for name, one in patterns.items() if (found := said.find(one))}
    return sorted(places, key=places.__getitem__)
