"""What one turn of the patient's told, as far as a reply needs to know."""

from functools import cached_property
from typing import Literal

import numpy as np

from graphcore.extract.event_types import EVENT_TYPES, SMALL_TALK
from graphcore.model.by_turn import ByTurn
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation
from graphcore.recall.discretion import may_quote
from graphcore.recall.links import Links
from graphcore.reply.phrases import Heard, find, phrases, plain
from graphcore.reply.talk import Talk

Tone = Literal["bad", "good", "neutral"]

NEGATION_REACH = 24
"""Characters before a word of feeling in which its denial is looked for."""
CLAUSE_MARKS = ",.;!?"


class Told:
    def __init__(self, talk: Talk, turn_id: str, valence: float = 0.0) -> None:
        """`valence` stands in for a turn that has no telling."""
        self._talk = talk
        self.id = turn_id
        self.turn = talk.graph.turns[turn_id]
        links = talk.graph.index(Links)
        self.relations = [r for r in talk.graph.index(ByTurn).relations(turn_id) if not r.only_dates]
        tellings = links.tellings(turn_id)
        self.valence = min((telling.valence for telling in tellings), default=valence)
        # Of good news and bad in one turn, the bad is answered.
        grave = [telling for telling in tellings if telling.valence <= talk.settings.bad_valence]
        self.telling = min(grave or tellings, key=lambda telling: telling.rank, default=None)
        self.event = links.event(self.telling.id) if self.telling else None
        self.entities = [talk.graph.entities[one] for one in sorted(links.entities(turn_id) - {SELF})]
        self._plain = plain(self.turn.text)

    @cached_property
    def core(self) -> Relation | None:
        if self.telling and self.telling.relation_ids:
            return self._talk.graph.relations[self.telling.relation_ids[0]]
        return next(iter(self.relations), None)

    @cached_property
    def kind(self) -> str | None:
        """The type of its event, if that is sure."""
        if self.telling is None or self.telling.event_type == SMALL_TALK:
            return None
        odds = dict(zip(EVENT_TYPES, np.frombuffer(self.telling.type_odds, "<f2"), strict=False))
        sure = odds.get(self.telling.event_type, 0) >= self._talk.settings.sure_type
        return self.telling.event_type if sure else None

    @property
    def theme(self) -> str | None:
        return EVENT_TYPES[self.kind].theme if self.kind else None

    @property
    def people(self) -> list[Entity]:
        return [entity for entity in self.entities if entity.kind == "person"]

    @property
    def dead(self) -> list[Entity]:
        return [entity for entity in self.entities if entity.died]

    @cached_property
    def lost(self) -> Entity | None:
        """Whose death it tells of."""
        deaths = [r for r in self.relations if r.concept in ("death", "die") and r.status == "happened"]
        named = [one for relation in deaths for one in relation.subjects + relation.others]
        return next((entity for entity in self.dead if entity.id in named or self.kind == "death"), None)

    @property
    def keeps_alive(self) -> Entity | None:
        """Someone who has died, of whom it speaks in the present or the future."""
        current = [r for r in self.relations if r.tense != "past" and r.concept not in ("death", "die")]
        named = {one for relation in current for one in relation.subjects + relation.others}
        return next((entity for entity in self.dead if entity.id in named), None)

    @property
    def happened(self) -> bool:
        return bool(self.core and self.core.status == "happened" and self.core.tense == "past")

    @property
    def is_own(self) -> bool:
        """The patient takes part."""
        return self.core is None or SELF in self.core.subjects + self.core.others

    @property
    def age_in_days(self) -> int | None:
        """How long before it was told the event ended, if that is known."""
        when = (self.event and self.event.when) or (self.core and self.core.when)
        last = when.days[1] if when and when.days else None
        return (self._talk.graph.local_day(self.turn.said_at) - last).days if last else None

    @property
    def is_memory(self) -> bool:
        """It lies in another time of life."""
        if self.core is None or self.core.tense != "past":
            return False
        counted = self.core.when and self.core.when.source in ("age", "life_stage", "linked", "historical")
        return bool(counted or self.core.habitual or self.dead or (self.age_in_days or 0) > 365)

    @cached_property
    def feeling(self) -> Tone | None:
        """What its words of feeling say. "Not happy" is bad, and "not bad" is neither."""
        found = {(name, denied) for name in ("bad", "good") for denied in self._denials(name)}
        if ("bad", False) in found or ("good", True) in found:
            return "bad"
        return "neutral" if ("bad", True) in found else "good" if found else None

    @cached_property
    def tone(self) -> Tone:
        """One sign of bad news is enough; good news needs every sign to agree."""
        settings = self._talk.settings
        if self.lost or self.says("harsh"):
            return "bad"
        if self.feeling == "bad":
            return "bad" if self.valence < settings.good_valence else "neutral"
        if self.valence <= settings.bad_valence:
            return "neutral" if self.feeling else "bad"
        doubts = (
            self.says("negation")
            or self.says("contrast")
            or any(relation.status not in ("happened", "planned") for relation in self.relations)
            or (self.telling and EVENT_TYPES[self.telling.event_type].valence < 0 and not self.feeling)
        )
        least = 0 if self.feeling == "good" else settings.good_valence
        return "good" if self.valence >= least and not doubts else "neutral"

    @cached_property
    def may_raise(self) -> bool:
        """The agent may come back to it: the patient has neither put it aside nor put it right."""
        aside = self._talk.history.replies(self.id, "drop", "corrected", "forget.target")
        return may_quote(self._talk.graph, self.id) and not (aside or self.keeps_alive or self.says("harsh"))

    def says(self, name: Heard) -> bool:
        return find(name, self._plain, self._talk.language) is not None

    def _denials(self, name: Heard) -> set[bool]:
        found = set()
        for pattern in phrases(self._talk.language)[name]:
            for match in pattern.finditer(self._plain):
                before = self._plain[max(0, match.start() - NEGATION_REACH) : match.start()]
                clause = before[max(map(before.rfind, CLAUSE_MARKS)) + 1 :]
                found.add(find("negation", clause, self._talk.language) is not None)
        return found
