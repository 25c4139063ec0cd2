"""Estimates the chance that each possible answer is right, by a logistic regression.

The reader alone is too ready to give any words of the right kind: some date for "when", whatever was asked.
So its scores are weighed with whether the question's words and people are there, whose fact it is, and what
rivals it. `python -m benchmarks.accuracy.answers --data DIR --fit` prints the weights.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import log, log1p

from graphcore.extract.lexicon.senses import verb_concept
from graphcore.language.reading import Form
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.personal import Excerpt, Relation, is_person_or_pet
from graphcore.model.text import fold
from graphcore.search.answer_text import AnswerWords, relations_at
from graphcore.search.claim_answers import ClaimAnswer
from graphcore.search.evidence import Evidence
from graphcore.search.lookups import Links
from graphcore.search.query import Query
from graphcore.search.reader import Candidate, sigmoid
from graphcore.search.results import Quote
from graphcore.search.standing_facts import Stated, asks_of_past, words_of
from graphcore.time.settings import TimeSettings

WEIGHTS_FOR_WORDS = {
    "bias": -0.43, "close": 0.2, "close_span": 0.85, "skimmed": 0.05, "skimmed_span": 0.08, "gathered": 0.34,
    "gathered_span": 0.62, "echo": 0.04, "rank": -0.78, "by_listener": 0.59, "person_missing": 0.05,
    "person_in_clause": 0.49, "someone_else": 0.47, "agreed": 1.91, "rival": -1.21, "by_claims": -0.33,
    "claims_agree": 1.27, "claims_differ": -0.46,
}  # fmt: skip
WEIGHTS_FOR_WORDS_OVER_DAYS = {
    "bias": -0.03, "close": 0.13, "close_span": 0.11, "skimmed": 0.04, "skimmed_span": 0.23, "gathered": 0.35,
    "gathered_span": 0.89, "echo": -0.38, "rank": -0.46, "by_listener": 0.24, "person_missing": -0.22,
    "person_in_clause": 0.62, "someone_else": -0.61, "agreed": 0.98, "rival": -0.46, "by_claims": 1.73,
    "later_now": -0.37, "later_then": -0.04, "earlier_now": -0.28, "earlier_then": -0.93,
    "later_skimmed": -0.19, "later_gathered": -0.86, "claims_agree": 0.35, "claims_differ": -0.44,
}  # fmt: skip
WEIGHTS_FOR_YES_OR_NO = {
    "bias": -1.09, "close": 0.09, "gathered": 0.23, "gathered_span": 0.52, "worst_term": 0.78,
    "overall": 1.44, "yes": -0.12, "yes_over_days": -0.59, "claims_agree": 0.22, "claims_differ": 0.21,
}  # fmt: skip
WEIGHTS_FOR_CLAIMS = {
    "bias": -1.09, "asked": 0.39, "agreed": 2.16, "rival": -0.87, "later": -1.07,
}  # fmt: skip
FLOOR = 0.02
"""Added to a probability before its logarithm is taken, so that no one reading has a veto."""
CLOSE_SHARE = 0.3
"""Of the close reading, against the gathered one, in choosing the clause that settles a yes or a no."""
SAME_WORD = 0.75
"""Two words with at least this cosine are taken to mean the same."""
STEM = 5
"""In letters."""


@dataclass
class Finding:
    """A possible answer."""

    candidate: Candidate
    place: Excerpt
    words: AnswerWords
    quotes: tuple[Quote, ...]
    stated: Stated | None
    """The value to give for those words, if they no longer hold."""
    relations: list[Relation] = field(default_factory=list)
    signals: dict[str, float] = field(default_factory=dict)
    has_other_days: bool = False
    """Some other finding was said on another day, so things may have changed."""

    @property
    def form(self) -> Form:
        return self.candidate.gathered.form

    @property
    def is_yes(self) -> bool:
        return self.candidate.span.yes >= 0.5

    @property
    def confidence(self) -> float:
        return chance(self.signals, self.weights)

    @property
    def weights(self) -> Mapping[str, float]:
        if self.form == "yes_no":
            return WEIGHTS_FOR_YES_OR_NO
        return WEIGHTS_FOR_WORDS_OVER_DAYS if self.has_other_days else WEIGHTS_FOR_WORDS

    @property
    def is_on_subject(self) -> bool:
        """Whether its sentence has all the question's words and people."""
        return self.signals["worst_but_people"] >= SAME_WORD and not self.signals["person_missing"]

    @property
    def strength(self) -> float:
        """How likely it is by the reader alone."""
        return sigmoid(self.candidate.close.answered) * self.candidate.span.probability

    @property
    def text(self) -> str:
        return self.stated.text if self.stated else self.words.verbatim

    def agrees_with(self, text: str) -> bool:
        fewer, more = sorted(map(words_of, (self.text, text)), key=len)
        return 3 * len(fewer & more) > 2 * len(fewer)

    def gives(self, found: ClaimAnswer) -> bool:
        """Whether it is the claims' answer, or one of its items."""
        return any(map(self.agrees_with, found.items)) if found.items else self.is_yes == found.is_yes


def chance(signals: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sigmoid(sum(weight * signals.get(name, 0) for name, weight in weights.items()))


def claim_signals(found: ClaimAnswer, findings: Sequence[Finding], graph: Graph) -> dict[str, float]:
    """How surely the question was read, and what the reader makes of it and of later turns."""
    last, probability = max(one.said_at for one in found.claims), found.asked.probability
    signals = defaultdict(float, bias=1.0, asked=log((probability + FLOOR) / (1 - probability + FLOOR)))
    # The reader cannot work out an age, so its silence does not count against one.
    signals["agreed"] = float(found.asked.field == "age")
    for one in findings:
        is_later = graph.turns[one.place.turn_id].said_at > last
        # Of a yes or a no it only has to find the place: the tagger reads that clause better.
        agrees = one.gives(found) or (found.is_yes is not None and not is_later)
        name = "agreed" if agrees else "later" if is_later else "rival"
        signals[name] = max(signals[name], one.strength)
    return signals


def judged(
    findings: Sequence[Finding],
    claimed: Sequence[ClaimAnswer],
    graph: Graph,
    query: Query,
    evidence: Evidence,
    settings: TimeSettings,
) -> list[Finding]:
    """Fill in the findings' signals, and return those that could be the answer, the likeliest first."""
    for finding in findings:
        finding.relations = relations_at(graph, finding.place)
        finding.has_other_days = any(_day(one, evidence) != _day(finding, evidence) for one in findings)
        finding.signals = {
            "bias": 1.0,
            **_by_reader(finding),
            **_by_words(finding, query, evidence),
            **_by_graph(finding, graph, query, evidence),
            **_by_claims(finding, claimed),
            **_by_rivals(finding, findings, query, evidence),
        }
    if findings and findings[0].form == "yes_no":
        # Any clause says yes or no to something, so only the one that bears most on the question counts.
        best = max(
            findings, key=lambda one: one.signals["gathered_span"] + CLOSE_SHARE * one.signals["close"]
        )
        return [] if not asks_of_past(query.parse) and any(map(_is_exception, best.relations)) else [best]
    if query.question_type == "when":
        dates = (one for one in findings if one.words.times(settings))
        findings = [one for one in dates if not _dates_another_deed(one, query, evidence)]
    return sorted(findings, key=lambda one: -one.confidence)


def _is_exception(relation: Relation) -> bool:
    """Whether it denies something only for some times: "not on Sundays", "I didn't go last week"."""
    is_one_time = relation.tense == "past" and relation.when is not None and relation.when.last is not None
    return relation.negated and (bool(relation.limits) or is_one_time)


def _dates_another_deed(finding: Finding, query: Query, evidence: Evidence) -> bool:
    """Whether its clause has the question's things but another verb, as selling a van has for buying it."""
    likeness = evidence.likeness[list(finding.candidate.pieces)].max(axis=0)
    words = [query.parse.words[term.word] for term in query.terms]
    things = [likeness[at] == 1 for at, word in enumerate(words) if word.upos == "NOUN" and word.dep == "obj"]
    verbs = [(word, likeness[at]) for at, word in enumerate(words) if word.upos == "VERB"]
    asks_of_other = any(verb_concept(word.lemma, query.parse.language) and like < 1 for word, like in verbs)
    tells_of_deed = any(verb_concept(one.lemma, one.language) for one in finding.relations)
    return bool(things) and all(things) and asks_of_other and tells_of_deed


def _by_reader(finding: Finding) -> dict[str, float]:
    """For each reading, the log odds that it has an answer and the log probability that this is it."""
    candidate, signals = finding.candidate, dict[str, float]()
    for name in ("close", "skimmed", "gathered"):
        reading = getattr(candidate, name)
        signals |= {name: reading.answered, f"{name}_span": log(FLOOR + reading.probability(candidate.span))}
    overall = sum(one.probability * (2 * one.yes - 1) for one in candidate.gathered.spans)
    return signals | {
        "yes": float(finding.is_yes),
        "yes_over_days": float(finding.is_yes and finding.has_other_days),
        "overall": overall if finding.is_yes else -overall,
    }


def _by_words(finding: Finding, query: Query, evidence: Evidence) -> dict[str, float]:
    """How well the sentence matches the question, and how much of the question the answer only repeats."""
    line = finding.candidate.span.line
    asked = {fold(query.parse.words[term.word].text)[:STEM] for term in query.terms}
    said = {word[:STEM] for word in words_of(finding.words.verbatim)}
    likeness = evidence.likeness[list(finding.candidate.pieces)].max(axis=0)
    return {
        "worst_but_people": float(
            likeness.min(initial=1, where=[term.word not in query.people for term in query.terms] or True)
        ),
        "echo": len(asked & said) / max(1, len(asked)),
        "worst_term": float(likeness.min(initial=1)),
        "rank": log1p(evidence.rank(line)),
        "by_listener": float(evidence.conversation.lines[line].by_listener),
    }


def _by_graph(finding: Finding, graph: Graph, query: Query, evidence: Evidence) -> dict[str, float]:
    """Whose fact it is. A question that names nobody is about the patient."""
    subjects = {one for relation in finding.relations for one in relation.subjects}
    taking_part = subjects.union(*(relation.others for relation in finding.relations))
    of_another = SELF not in taking_part and any(is_person_or_pet(graph.entities[one]) for one in subjects)
    line, asked = finding.candidate.span.line, query.people.values()
    turns = evidence.turns[max(0, line - 1) : line + 1]
    near = {one for turn in turns for one in graph.index(Links).entities(turn.id)}
    return {
        "person_missing": float(any(near.isdisjoint(ids) for ids in asked)),
        "person_in_clause": float(any(ids & taking_part for ids in asked)),
        "someone_else": float(of_another and not asked and query.question_type != "who"),
        "by_claims": float(finding.stated is not None),
    }


def _by_claims(finding: Finding, claimed: Sequence[ClaimAnswer]) -> dict[str, float]:
    """The likeliest reading of the question by which the claims agree, and that by which they differ."""
    signals: dict[str, float] = defaultdict(float)
    for found in claimed:
        name = "claims_agree" if finding.gives(found) else "claims_differ"
        signals[name] = max(signals[name], found.asked.probability)
    return signals


def _by_rivals(
    finding: Finding, findings: Sequence[Finding], query: Query, evidence: Evidence
) -> dict[str, float]:
    """The strongest other finding that agrees, and the strongest that differ: that day, before and after."""
    signals: dict[str, float] = defaultdict(float)
    own, tense = _day(finding, evidence), "then" if asks_of_past(query.parse) else "now"
    for other in (one for one in findings if one is not finding):
        day, agrees = _day(other, evidence), finding.agrees_with(other.text)
        rival = "rival" if day == own else f"{'later' if day > own else 'earlier'}_{tense}"
        name = "agreed" if agrees else rival
        signals[name] = max(signals[name], other.strength)
        if day > own and not agrees:
            signals["later_skimmed"] = max(
                signals["later_skimmed"], sigmoid(other.candidate.skimmed.answered)
            )
            signals["later_gathered"] += other.candidate.gathered.probability(other.candidate.span)
    return signals


def _day(finding: Finding, evidence: Evidence) -> date:
    return evidence.conversation.lines[finding.candidate.span.line].day or date.min
