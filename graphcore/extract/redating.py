"""Corrects the time of what was told earlier, when the speaker says that it was a slip.

The relation gets the right time, keeps the slip's words in `When.slip`, and points at the correction.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

from msgspec.structs import replace

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.loose_times import TURNS_BACK
from graphcore.extract.milestones import is_milestone
from graphcore.extract.slips import NEAR_YEARS, Amendment, ends_sentence, year_in, years_apart
from graphcore.extract.syntax import Syntax
from graphcore.extract.tagger import FactSpan
from graphcore.extract.tree import Node, Tree
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph, Record
from graphcore.model.personal import Excerpt, Relation
from graphcore.model.sessions import same_speaker
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.model.truth import Turn
from graphcore.time.find import bare_years
from graphcore.time.resolve import corrected, resolve
from graphcore.time.years import overlap

OPENING_WORDS = 4
"""An "actually" or a "sorry" corrects a clause only from within so many words before it."""


def date_keys(relation: Relation) -> list[str]:
    """The lookups by which a correction in a later session finds a relation: its concept and its year."""
    year = _stated_year(relation.when)
    is_event = year is not None and relation.tense == "past" and relation.status == "happened"
    return [_key(relation.concept), _key(year)] if is_event else []


def _key(name: str | int | None) -> str:
    return f"dated:{name % 100 if isinstance(name, int) else name}"


def _stated_year(when: When | None) -> int | None:
    day = (when.first or when.last) if when and when.source == "said" else None
    return day.year if day else None


class DatedEvents:
    """An index of the ids of the relations that have, or once had, each of the `date_keys`."""

    def __init__(self, graph: Graph) -> None:
        self.ids: dict[str, set[str]] = defaultdict(set)

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if type(relation) is Relation:
                for key in date_keys(relation):
                    self.ids[key].add(relation.id)


@dataclass(frozen=True)
class Redater:
    """Finds the earlier relations whose time one turn corrects, and adds to its `lookups` as it does."""

    graph: Graph
    turn: Turn
    exchange: Sequence[Turn]
    """The turns that lead up to it."""
    lookups: set[str]

    def amended(self, syntax: Syntax, question: Syntax | None) -> list[Relation]:
        """The relations that the turn's amendments correct. Those that do are muted in `syntax`."""
        found: list[Relation] = []
        for amendment in syntax.amendments:
            slips = self._just_told(amendment, question) or self._named(amendment)
            words = syntax.tree.nodes[amendment.words.start : amendment.words.stop]
            said_in = Excerpt(self.turn.id, words[0].word.start, words[-1].word.end)
            today, country = self.graph.local_day(self.turn.said_at), self.graph.profile.country
            for old in slips:
                assert old.when
                anchor = old.when.anchor if amendment.right.from_birth else None
                right = resolve([amendment.right], today, old.tense, country, anchor, old.when)
                if right and (right.days or right.anchor):
                    found.append(replace(old, when=corrected(old.when, right), corrected_in=said_in))
                    syntax.mute(amendment)
        return found

    def restated(self, syntax: Syntax, relations: Sequence[Relation]) -> list[Relation]:
        """The relations, of this turn too, that it tells again with another date, owning to the slip."""
        found = []
        for new in relations:
            if not date_keys(new) or new.again or not (correction := self._correction(new, syntax)):
                continue
            wrong, is_explicit = correction
            told = [*self._dated(_key(new.concept)), *filter(date_keys, relations)]
            slips = [old for old in told if old.order < new.order and _is_slip_for(old, new, wrong)]
            if not is_explicit:
                # "Actually" and "sorry" often correct nothing, so it must be the very thing that was said.
                is_once = new.concept in EVENT_TYPES and is_milestone(new.concept)
                near = {self.turn.id, *(one.turn_id for one in self._last_told())}
                slips = [old for old in slips if old.fact == new.fact and (is_once or old.turn_id in near)]
            if len({_stated_year(old.when) for old in slips}) == 1:
                said_in = Excerpt(self.turn.id, new.start, new.end)
                for old in slips:
                    assert old.when and new.when
                    when = replace(new.when, slip=old.when.slip or old.when.words)
                    found.append(replace(old, when=when, corrected_in=said_in))
        return found

    def _just_told(self, amendment: Amendment, question: Syntax | None) -> list[Relation]:
        """The relations that have the last time which the speaker gave, if the amendment can mean that."""
        told = self._last_told(dated=amendment.is_explicit)
        last = next((one for one in reversed(told) if one.when), None)
        if last is None or last.when is None or not amendment.may_correct(_stated_year(last.when)):
            return []
        text = self.graph.turns[last.turn_id].text
        after = text[text.rfind(last.when.words) + len(last.when.words) :] if last.when.words in text else ""
        if amendment.is_bare and not amendment.wrong and any(map(str.isdecimal, after)):
            return []
        went_on = any(one.tense == "past" and "." in text[last.end : one.start] for one in told)
        is_answer = question is not None and _may_answer(amendment, question, last.when)
        if not amendment.is_explicit and (amendment.words.start > 0 or went_on or is_answer):
            return []
        return [one for one in told if one.when == last.when]

    def _last_told(self, *, dated: bool = False) -> list[Relation]:
        """The relations of the speaker's last turn that gave any, or any with a time."""
        for earlier in reversed(self.exchange[-TURNS_BACK:]):
            told = self.graph.index(ByTurn).relations(earlier.id) if same_speaker(earlier, self.turn) else []
            self.lookups.update(one.id for one in told)
            if any(one.when or not dated for one in told):
                return told
        return []

    def _named(self, amendment: Amendment) -> list[Relation]:
        """The relations of the one event that was given the year which the amendment calls wrong."""
        year = year_in(amendment.wrong) if amendment.wrong else None
        # "It isn't 50, it's 75" is more likely a dose.
        is_a_year = year is not None and (year >= 100 or not amendment.is_bare)
        told = self._dated(_key(year)) if is_a_year else []
        is_one = len({one.concept for one in told}) == 1 or len({one.turn_id for one in told}) == 1
        return told if is_one else []

    def _dated(self, key: str) -> list[Relation]:
        """The speaker's own relations with that key, in order."""
        self.lookups.add(key)
        told = map(self.graph.relations.__getitem__, self.graph.index(DatedEvents).ids.get(key, ()))
        own = (one for one in told if same_speaker(self.graph.turns[one.turn_id], self.turn))
        return sorted((one for one in own if key in date_keys(one)), key=attrgetter("order"))

    def _correction(self, new: Relation, syntax: Syntax) -> tuple[int | None, bool] | None:
        """If its sentence is a correction: the year that it calls wrong, and whether it owns to a slip."""
        nodes, sentence = syntax.tree.nodes, _sentence_of(new, syntax.tree)
        is_quoted = any("own_words" in word.cues for word in sentence)
        slips = [*syntax.disowned, *(one for one in syntax.expressions if one.correction and is_quoted)]
        wrong = (year_in(one) for one in slips if nodes[one.start] in sentence)
        if year := next(filter(None, wrong), None):
            return year, True
        if any(_owns_to_a_slip(word, syntax) for word in sentence):
            return None, True
        opening = [word for word in sentence if word.word.start <= new.start][-OPENING_WORDS:]
        lead = (word for word in opening if "stalling" not in word.cues)
        is_added = any("adding" in word.cues for word in sentence)
        return (None, False) if any("amending" in word.cues for word in lead) and not is_added else None


def without_admissions(spans: Sequence[FactSpan], syntax: Syntax) -> list[FactSpan]:
    """The spans that do more than own to a slip. "I made a mistake last time" is no event of the life."""
    dated = {time.start for time in syntax.expressions if year_in(time) is not None}
    admitting = {word.index for word in syntax.tree.nodes if word.cues & {"mistaken", "own_words"}}
    return [span for span in spans if admitting.isdisjoint(span.words) or not dated.isdisjoint(span.words)]


def _sentence_of(relation: Relation, tree: Tree) -> list[Node]:
    """The words of its sentence, and of the one before if that owns to a slip: "My mistake."."""
    stops = [word for word in tree.nodes if ends_sentence(word)]
    starts = [0, *(stop.index + 1 for stop in stops if stop.word.start < relation.start)]
    end = next((stop.index for stop in stops if stop.word.start >= relation.start), len(tree.nodes))
    before = tree.nodes[starts[max(0, len(starts) - 2)] : starts[-1]]
    return [*before * any("mistaken" in word.cues for word in before), *tree.nodes[starts[-1] : end]]


def _owns_to_a_slip(word: Node, syntax: Syntax) -> bool:
    """Whether a phrase such as "I was wrong" ends here, and does not go on as in "I was wrong to leave"."""
    following = syntax.tree.after(word)
    goes_on = following is not None and (
        following.upos in ("PART", "SCONJ") or following.cues & {"mistaken", "simultaneous"}
    )
    return "mistaken" in word.cues and not goes_on


def _is_slip_for(old: Relation, new: Relation, wrong: int | None) -> bool:
    """Whether the two tell of one event in different years, and the older has the wrong one."""
    was, now = _stated_year(old.when), _stated_year(new.when)
    if was is None or now is None or overlap(old.when, new.when):
        return False
    ours, theirs = {*old.others}, {*new.others}
    is_same = old.concept == new.concept and not {*old.subjects}.isdisjoint(new.subjects)
    is_wrong = abs(was - now) <= NEAR_YEARS if wrong is None else years_apart(wrong, was) == 0
    return is_same and is_wrong and (ours <= theirs or theirs <= ours)


def _may_answer(amendment: Amendment, question: Syntax, slip: When) -> bool:
    """Whether words such as "No, in 1972" may just answer the listener's question.

    They do not if the question repeats the slip. Otherwise they may, unless they give a year close to the
    slip's, and the question neither asks when nor has a time or a number of its own.
    """
    words = question.tree.nodes
    if not any(word.form == "?" for word in words):
        return False
    year, right = _stated_year(slip), year_in(amendment.right)
    asked = [*question.expressions, *bare_years(question.tree.parse, question.expressions)]
    if any(fold(one.words) in fold(slip.words) for one in asked):
        return False
    is_near = year is not None and right is not None and years_apart(year, right) <= NEAR_YEARS
    return not is_near or bool(asked) or any(word.cues & {"asks_time", "asks_age"} for word in words)
