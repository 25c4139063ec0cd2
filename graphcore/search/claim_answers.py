"""Answers a question about a standing fact from the resolver: a value, a list, an amount, a yes or a no."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property

from dateutil.relativedelta import relativedelta

from graphcore.claims.resolver import ONE_AT_A_TIME, Holding
from graphcore.claims.standing import standing
from graphcore.extract.value_keys import drug_keys, value_keys
from graphcore.model.claims import Claim
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.time import When
from graphcore.search.asked_fact import AskedFact, asked_facts
from graphcore.search.query import Query
from graphcore.search.word_lists import phrase_starts_at, word_lists
from graphcore.time.years import interval_label

LEAST_ASKED = 0.1
"""A less likely reading of the question is not looked up."""


@dataclass(frozen=True)
class ClaimAnswer:
    """What the resolver gives for one reading of a question. `confidence.py` weighs it."""

    asked: AskedFact
    holdings: Sequence[Holding]
    items: Sequence[str] = ()
    """The words for each holding. Empty for a yes or a no."""
    is_yes: bool | None = None

    @property
    def is_one_present_value(self) -> bool:
        """Whether a later, different answer would replace it. To a list it would only add."""
        return not self.asked.aspect.startswith("earlier") and len(self.items) < 2

    @property
    def claims(self) -> list[Claim]:
        """Those to quote: what names each holding, what measures it, and what was last said of it."""
        told = (
            (held.named_by, held.measured_by, held.ended_by if self.is_yes is not None else None)
            for held in self.holdings
        )
        last = (held.heard[-1].claim for held in self.holdings if held.state == "current")
        return list({one.id: one for claims in (*told, last) for one in claims if one}.values())


def claim_answers(graph: Graph, query: Query, now: datetime) -> Iterator[ClaimAnswer]:
    """The answer to each likely reading of the question. What is disputed gives none."""
    if (holder_id := _holder(query)) is None:
        return
    for asked in asked_facts(query.parse, LEAST_ASKED):
        if (asked.aspect in ("holds", "ended")) == query.is_open_question:
            continue
        holdings = standing(graph, holder_id, "born" if asked.field == "age" else asked.field, now).holdings
        lookup = _Lookup(asked, query, [one for one in holdings if one.state != "corrected"])
        found = lookup.birth(graph.local_day(now)) if asked.field in ("born", "age") else lookup.answer()
        is_undisputed = found and found.holdings and not any(one.is_disputed for one in found.holdings)
        if found and is_undisputed and not _is_narrower(query, found):
            yield found


def _is_narrower(query: Query, found: ClaimAnswer) -> bool:
    """Whether it has a noun that the claims know nothing of: "which PAINKILLER", "where as a BOY"."""
    parse, field_nouns = query.parse, word_lists(query.parse.language).field_nouns
    known = {key for held in found.holdings for key in held.keys}
    for at in (term.word for term in query.terms if parse.words[term.word].upos in ("NOUN", "PROPN")):
        keys = value_keys(found.asked.field, [parse.words[at]], parse.language)
        if known.isdisjoint(keys) and at not in query.people and not phrase_starts_at(parse, at, field_nouns):
            return True
    return False


def _holder(query: Query) -> str | None:
    """Whom it asks about: the patient, unless another is its subject or an owner. None if that is unclear."""
    words = query.parse.words
    named = [ids for at, ids in query.people.items() if not words[at].dep.startswith(("obl", "obj"))]
    people = set.intersection(*named) if named else {SELF}
    return next(iter(people)) if len(people) == 1 else None


@dataclass(frozen=True)
class _Lookup:
    asked: AskedFact
    query: Query
    holdings: Sequence[Holding]

    def answer(self) -> ClaimAnswer | None:
        aspect = self.asked.aspect
        if aspect in ("holds", "ended"):
            return self._yes_or_no()
        current = [one for one in self._meant if one.state == "current" and one.text]
        past = [one for one in reversed(self._meant) if one.state == "past" and one.text]
        if aspect == "value":
            # Two homes or two jobs mostly mean that a change was missed.
            return None if self.asked.field in ONE_AT_A_TIME and len(current) > 1 else self._listed(current)
        if aspect == "earlier_value":
            return self._listed([one for one in past if all(one.keys != now.keys for now in current)])
        measured = [one for one in (current if aspect == "amount" else past) if one.measured_by]
        if len(closest := self._closest(measured)) != 1:
            return None
        [held] = closest
        amount = f"{held.amount} {held.frequency}".strip()
        return ClaimAnswer(self.asked, closest, [amount])

    def birth(self, today: date) -> ClaimAnswer | None:
        held = next((one for one in self.holdings if one.born and one.state == "current"), None)
        if not (held and held.born) or self.asked.aspect != "value":
            return None
        if self.asked.field == "born":
            return ClaimAnswer(self.asked, [held], [interval_label(held.born)])
        years_old = word_lists(self.query.parse.language).answers.years_old
        return ClaimAnswer(self.asked, [held], [years_old.format(count=_age(held.born, today))])

    def _listed(self, holdings: Sequence[Holding]) -> ClaimAnswer:
        by_value = {one.keys or one.text: one for one in reversed(holdings)}
        distinct = list(reversed(by_value.values()))
        return ClaimAnswer(self.asked, distinct, [one.text for one in distinct])

    def _yes_or_no(self) -> ClaimAnswer | None:
        """A denial must cover all that was asked: "I don't touch spirits" says nothing of drink."""
        closest = self._closest([one for one in self._meant if self._named(one)])
        current = [one for one in closest if one.state == "current"]
        over = [one for one in closest if not self._drug or one.keys <= self._drug]
        if not (held := next(reversed(current or over), None)):
            return None
        if self.asked.aspect == "ended" and held.state == "denied" and not held.ended_by:
            return None  # "I don't smoke" does not say whether she ever did.
        is_yes = bool(current) == (self.asked.aspect == "holds")
        return ClaimAnswer(self.asked, [held], is_yes=is_yes)

    @cached_property
    def _meant(self) -> Sequence[Holding]:
        """If the question names a medicine or a substance, only the holdings of that."""
        drug = self._drug
        return (
            [one for one in self.holdings if one.keys and (drug <= one.keys or one.keys <= drug)]
            if drug
            else self.holdings
        )

    @cached_property
    def _drug(self) -> frozenset[str]:
        return frozenset(drug_keys(self.asked.field, self.query.parse.words, self.query.parse.language))

    @cached_property
    def _keys(self) -> tuple[str, ...]:
        return value_keys(self.asked.field, self.query.parse.words, self.query.parse.language)

    def _named(self, held: Holding) -> float:
        return 1.0 if self._drug else len(held.keys.intersection(self._keys)) / max(1, len(held.keys))

    def _closest(self, holdings: Sequence[Holding]) -> list[Holding]:
        """Those that the question names most fully."""
        most = max(map(self._named, holdings), default=0)
        return [one for one in holdings if self._named(one) == most]


def _age(born: When, today: date) -> str:
    """As "74", or "74–75" if the birthday is not known."""
    ages = sorted({relativedelta(today, day).years for day in (born.first, born.last) if day})
    return "–".join(map(str, ages))
