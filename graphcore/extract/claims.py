"""Makes claims of the values and amounts that the tagger marks.

The field, the state and whether it is the speaker's are the tagger's. The tree says who else it is about.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import dropwhile, pairwise
from typing import NamedTuple

from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.births import born_by_age, born_on
from graphcore.extract.clauses import Clause
from graphcore.extract.dating import numbers_among
from graphcore.extract.deaths import StatedDeath, stated_deaths, who_died
from graphcore.extract.entity_corrections import CONFIRMATIONS, EntityCorrections
from graphcore.extract.lexicon.people import roles
from graphcore.extract.linking import EntityLinker
from graphcore.extract.statements import Statement
from graphcore.extract.tagger import ClaimWords, Tags
from graphcore.extract.tree import Node, possessor_of
from graphcore.extract.value_keys import value_keys
from graphcore.extract.wording import fluent_words
from graphcore.model.claims import (
    FIGURE,
    SURE,
    Change,
    Claim,
    Field,
    State,
    born_after,
    can_be_one_birth,
    is_sure,
)
from graphcore.model.ids import SELF, derived_id
from graphcore.model.parse import Language, Word
from graphcore.model.personal import Excerpt, Relation
from graphcore.model.truth import Turn

LEAST_CONFIDENCE = 0.25
"""Less likely claims are not kept. The resolver has a higher bar for those that it relies on."""
UNSURE, CERTAIN = 0.4, 1.0
IMAGINED = {"fear", "dream"}
SURE_AMOUNT = 0.4
AMOUNT_REACH = 80
"""In characters: how far from its value an amount may stand."""
PHRASE_GAP = 8
"""In characters. A value and an amount that are this close are one phrase: "two glasses OF wine"."""
HOLDER_REACH = 4
"""In arcs of the tree: how far from a value the person whose it is may be."""
CHANGES_OF: dict[Field, tuple[str, ...]] = {
    "lives_in": ("moving", "emigration"),
    "occupation": ("new_job", "job_loss", "retirement"),
}
"""The types of event that replace a field's value."""


class _Marked(NamedTuple):
    """The words of one claim."""

    own: ClaimWords
    """Those in the turn that carry it: its value, a word that points at one, or a lone amount."""
    value: Sequence[Word]
    amounts: Sequence[ClaimWords] = ()
    is_asked: bool = False
    """The value is in the listener's question."""


@dataclass(frozen=True)
class ClaimReader:
    """Reads the claims of one turn."""

    analysis: TurnAnalysis
    turn: Turn
    today: date
    question: Turn | None
    """The listener's turn that it follows."""
    relations: Sequence[Relation]
    corrections: EntityCorrections

    def claims(self, tags: Tags, statements: list[Statement]) -> list[Claim]:
        """The claims in the order said."""
        found = [
            (_death(one), holder) for one in stated_deaths(statements, self.analysis) for holder in one.people
        ]
        stated = {holder for _, holder in found}
        for marked in _marked(tags, has_question=self.question is not None):
            is_death = marked.own.field == "died"
            holders = self._holders(marked.own, statements)
            found += [(marked, one) for one in holders if not (is_death and one in stated)]
        claims: dict[str, Claim] = {}
        for marked, holder in sorted(found, key=lambda pair: pair[0].own.words[0].start):
            claim = self._claim(marked, holder)
            while claim.id in claims:  # "My parents died" may have two holders, and a "no" deny two things.
                claim = replace(claim, id=f"{claim.id}+")
            if claim.field != "age" or claim.born:
                claims[claim.id] = claim
        return list(claims.values())

    def _holders(self, words: ClaimWords, statements: list[Statement]) -> Sequence[str]:
        """Whose fact it is. If the tree does not say, there is no claim."""
        nodes = self._nodes(words)
        head = next((node for node in nodes if node.head not in nodes), None)
        if head is None:
            return []
        if words.field == "died":
            # The patient's own death counts only if a teller states it.
            return [one for one in who_died(head, statements, self.analysis) if one != SELF]
        if self.analysis.linker.told_of and (subjects := self._subjects_above(head)):
            return subjects
        if words.is_speakers:
            return [self.analysis.voice.speaker]
        ring, reached = [head], {head}
        for _ in range(HOLDER_REACH):
            if people := next(filter(None, map(self.analysis.others_meant_by, ring)), None):
                return people
            ring = [one for node in ring for one in (*node.children, node.head) if one and one not in reached]
            reached.update(ring)
        return []

    def _subjects_above(self, node: Node) -> list[str]:
        """The people who are the subjects of the word's clause."""
        clauses = (clause for clause in self.analysis.clauses if node in clause.words)
        subjects = (one for clause in clauses for one in self.analysis.participants.subjects(clause))
        return list(filter(self.analysis.linker.is_person, subjects))

    def _confidence(self, words: ClaimWords, holder: str) -> float:
        """The tagger's confidence, which is never `CERTAIN`, or grammar's, which is.

        Children are often lost to custody or to a move, and the tagger cannot tell that from a death. So a
        child's death that it only infers is left to review.
        """
        is_inferred_death = words.field == "died" and words.confidence < CERTAIN
        entity = self.analysis.linker.get(holder) if is_inferred_death else None
        is_child = entity is not None and entity.concept in ("child", *roles()["child"].includes)
        most = UNSURE if self._is_imagined(words) else SURE if is_child else CERTAIN
        return round(min(words.confidence, most), 2)

    def _is_imagined(self, words: ClaimWords) -> bool:
        """Whether its clause is feared or dreamt. A goal, or "MY insulin", is a fact even so."""
        is_owned = any(possessor_of(one, self.analysis.tree) for one in self._nodes(words))
        if is_owned or words.field in ("goal", "died"):
            return False
        modalities = {self.analysis.stances.of(one).modality for one in self._clauses(words)}
        return bool(modalities) and modalities <= IMAGINED

    def _change(self, words: ClaimWords, relation: Relation | None) -> Change:
        """The tagger's judgement or, if it sees no change, what the clause says outright: "now", "too"."""
        if words.change or words.state != "now":
            return words.change
        cues = {cue for clause in self._clauses(words) for node in clause.words for cue in node.cues}
        if "adding" in cues:
            return "also"
        is_a_change = relation is not None and relation.concept in CHANGES_OF.get(words.field, ())
        return "new" if is_a_change or "unlike_before" in cues else ""

    def _clauses(self, words: ClaimWords) -> list[Clause]:
        nodes = set(self._nodes(words))
        return [clause for clause in self.analysis.clauses if not nodes.isdisjoint(clause.words)]

    def _claim(self, marked: _Marked, holder: str) -> Claim:
        own, language = marked.own, self.analysis.tree.language
        nodes, first, last = self._nodes(own), own.words[0], own.words[-1]
        relation = next(
            (one for one in self.relations if one.start < last.end and first.start < one.end), None
        )
        spans = [(one.words[0].start, one.words[-1].end) for one in (own, *marked.amounts)]
        starts, ends = zip(*spans, *([(relation.start, relation.end)] if relation else ()), strict=True)
        value, lead_in = self._said(own) if marked.value else "", relation.lead_in if relation else None
        if marked.is_asked and self.question:
            value = self.question.text[marked.value[0].start : marked.value[-1].end]
            lead_in = _asking(self.question, marked.value)
        born = None
        if own.field == "age":
            born = born_by_age(nodes, self.analysis, self.today)
        elif own.field == "born":
            born = born_on(nodes, relation, self.analysis, self.today)
        claim = Claim(
            derived_id("claim", self.turn.id, first.start),
            self.turn.id,
            min(starts),
            max(ends),
            self.turn.said_at,
            (relation and self.corrections.split_off(relation.id, holder)) or holder,
            own.field,
            own.state,
            value,
            value_keys(own.field, marked.value, language),
            is_name=any(word.upos == "PROPN" for word in marked.value),
            change=self._change(own, relation),
            confidence=self._confidence(own, holder),
            born=born,
            relation_id=relation.id if relation else None,
            lead_in=lead_in,
        )
        return self._with_amounts(claim, marked) if marked.amounts else claim

    def _with_amounts(self, claim: Claim, marked: _Marked) -> Claim:
        habits = {
            word for one in self.analysis.expressions if one.habitual for word in range(one.start, one.end)
        }
        often = [one for one in marked.amounts if all(node.index in habits for node in self._nodes(one))]
        much = [one for one in marked.amounts if one not in often]
        stretches = sorted((marked.own, *marked.amounts), key=lambda one: one.words[0].start)
        is_phrase = marked.value == marked.own.words and all(
            _gap(*two) <= PHRASE_GAP for two in pairwise(stretches)
        )
        return replace(
            claim,
            amount=" ".join(map(self._said, much)),
            frequency=" ".join(map(self._said, often)),
            number=_number([word for one in much for word in one.words], self.analysis.tree.language),
            phrase=self._said(*stretches) if is_phrase else "",
        )

    def _nodes(self, *stretches: ClaimWords) -> list[Node]:
        """The words from the first stretch to the last, in the tree that a short answer may have changed."""
        start, end = stretches[0].words[0].start, max(one.words[-1].end for one in stretches)
        return [node for node in self.analysis.tree.nodes if start <= node.word.start < end]

    def _said(self, *stretches: ClaimWords) -> str:
        """The words, less those that only lead to them: "UP TO 100", "THE bakery"."""
        nodes = self._nodes(*stretches)
        nodes = list(dropwhile(_only_leads, nodes)) or nodes
        return fluent_words(nodes, self.analysis.tree) if nodes else ""


def note_births_and_deaths(
    claims: Sequence[Claim], linker: EntityLinker, corrections: EntityCorrections
) -> None:
    """Bring `Entity.born` and `Entity.died` into line with a turn's claims, for the turns that follow."""
    for claim in claims:
        if claim.field not in ("born", "age", "died") or not (holder := linker.get(claim.holder_id)):
            continue
        linker.lookups.update((claim.id, CONFIRMATIONS))
        if not corrections.counts(claim, is_sure=is_sure(claim)):
            continue
        is_confirmed = claim.id in corrections.confirmed
        if claim.field == "died" and (claim.state != "never" or claim.change == "fix" or is_confirmed):
            linker.put(replace(holder, died=claim.state != "never"))
        elif claim.born and claim.state == "now":
            wins = is_confirmed and not (holder.born and can_be_one_birth(holder.born, claim.born))
            linker.set_born(holder, claim.born if wins else born_after(holder.born, claim))


def _death(stated: StatedDeath) -> _Marked:
    state: State = "never" if stated.is_denied else "now"
    words = (stated.word.word,)
    return _Marked(
        ClaimWords(words, False, CERTAIN, "died", state, "fix" if stated.is_denied else "", False), words
    )


def _marked(tags: Tags, *, has_question: bool) -> Iterator[_Marked]:
    """Give each amount to the nearest value of its field, and each pointing word the values asked about."""
    told = [one for one in tags.amounts if one.confidence >= SURE_AMOUNT]
    likely = (one for one in tags.values if one.confidence >= LEAST_CONFIDENCE)
    values = [one for one in likely if not (_is_only_an_amount(one, told) or _is_only_an_article(one))]
    amounts: dict[int, list[ClaimWords]] = {}
    for amount in told:
        near = [one for one in values if one.field == amount.field and _gap(one, amount) <= AMOUNT_REACH]
        owner = min(near, key=lambda one: (one.state != amount.state, _gap(one, amount)), default=None)
        if owner is None:
            values.append(owner := replace(amount, points=True))
        elif owner.state != amount.state and id(owner) in amounts:
            # "It was 50 and now it is 100" makes two claims about one thing.
            values.append(owner := replace(amount, words=owner.words, points=owner.points))
        amounts.setdefault(id(owner), []).append(amount)
    asked = [one for one in tags.asked if has_question and one.confidence >= LEAST_CONFIDENCE]
    for value in values:
        own_amounts = amounts.get(id(value), [])
        named = [one for one in asked if value.points and one.field == value.field]
        yield from (_Marked(value, one.words, own_amounts, is_asked=True) for one in named)
        if not named:
            yield _Marked(value, () if value.points else value.words, own_amounts)


def _is_only_an_amount(value: ClaimWords, amounts: Sequence[ClaimWords]) -> bool:
    """Whether the words are likelier to be an amount, and name nothing: the "50" of "50 mg of sertraline"."""
    names_nothing = not any(word.upos in ("NOUN", "PROPN", "VERB") for word in value.words)
    return names_nothing and any(
        _gap(value, one) < 0 and one.confidence > value.confidence for one in amounts
    )


def _is_only_an_article(value: ClaimWords) -> bool:
    return not value.points and all(word.feats.get("PronType") == "Art" for word in value.words)


def _gap(one: ClaimWords, other: ClaimWords) -> int:
    return max(one.words[0].start - other.words[-1].end, other.words[0].start - one.words[-1].end)


def _only_leads(word: Node) -> bool:
    """Whether it is a preposition, a particle or a definite article, and no part of a time: "AT night"."""
    return not word.timed and (
        word.upos == "ADP" or word.dep == "compound:prt" or word.feat("Definite") == "Def"
    )


def _asking(question: Turn, value: Sequence[Word]) -> Excerpt:
    """The sentence of the question that holds the value."""
    before, after = question.text[: value[0].start], question.text[value[-1].end :]
    start = max(map(before.rfind, (". ", "? ", "! "))) + 1
    stop = re.search(r"[.?!]|$", after)
    return Excerpt(question.id, start + bool(start), value[-1].end + (stop.end() if stop else 0))


def _number(words: Sequence[Word], language: Language) -> float | None:
    figures = (found[0] for word in words if (found := FIGURE.match(word.text)))
    if figure := next(figures, None):
        return float(figure.replace(",", "."))
    return next(iter(numbers_among(words, language)), None)
