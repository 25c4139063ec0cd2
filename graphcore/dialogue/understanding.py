"""What a patient's turn tells, as far as a reply needs to know: its event, its people and its tone.

It reads what extraction stored, and adds the words of feeling that intents.py matches.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from graphcore.dialogue.intents import PatternMatcher, PatternName, compiled_patterns
from graphcore.dialogue.state import DialogueState
from graphcore.extract.deaths import DeathReport, death_report
from graphcore.extract.event_types import EVENT_TYPES, SMALL_TALK, classify
from graphcore.extract.negation import follows_negative_word, has_negative_word
from graphcore.model.by_turn import ByTurn
from graphcore.model.ids import SELF
from graphcore.model.parse import Language, Parse
from graphcore.model.personal import Entity, Relation
from graphcore.search.discretion import may_quote
from graphcore.search.lookups import Links, PeopleIndex
from graphcore.time.find import find_times

LATELY_DAYS, YEAR_DAYS = 7, 365
MINIMAL_ANSWERS: tuple[PatternName, ...] = ("yes", "no", "okay", "unsure", "nothing", "fine")

_WORD = re.compile(r"[a-z]{3,}")

Tone = Literal["bad", "good", "neutral"]

SAD_SIGNS = frozenset("😢😭😞😔😟😥😰😣😩😫😡😠☹🙁💔")

TOLD_BY_DENIAL = ("mind", "money")
"""The themes whose troubles are told with a negation: "I can't sleep", "I can't pay"."""


def _participants(relations: Iterable[Relation]) -> set[str]:
    return {one for relation in relations for one in relation.subjects + relation.others}


class Message:
    """One stored turn, with the properties by which the policy chooses a response."""

    def __init__(self, state: DialogueState, turn_id: str, parse: Parse | None = None) -> None:
        """`parse` is given only for the turn being answered. Other turns are judged by their records."""
        self._parse = parse
        self.state = state
        self.id = turn_id
        self.turn = state.graph.turns[turn_id]
        links = state.graph.index(Links)
        self.relations = [r for r in state.graph.index(ByTurn).relations(turn_id) if not r.only_dates]
        self._tellings = tellings = links.tellings(turn_id)
        # If a turn has both good news and bad, the reply is to the bad.
        bad_news = [telling for telling in tellings if telling.valence <= state.settings.bad_valence]
        self.telling = min(bad_news or tellings, key=lambda telling: telling.rank, default=None)
        self.event = links.event(self.telling.id) if self.telling else None
        self.entities = [state.graph.entities[one] for one in sorted(links.entities(turn_id) - {SELF})]

    @cached_property
    def _matcher(self) -> PatternMatcher:
        return (
            self.state.matcher
            if self.id == self.state.turn.id
            else PatternMatcher(self.turn.text, self.state.language)
        )

    @cached_property
    def death(self) -> DeathReport:
        return death_report(self.turn, self.state.graph.index(ByTurn).relations(self.id), self.state.language)

    @cached_property
    def valence(self) -> float:
        """The lowest valence of its tellings, or the classifier's for the whole turn if it has none."""
        if self._parse and not self._tellings:
            return classify(self._parse, 0, len(self._parse.words)).valence
        return min((telling.valence for telling in self._tellings), default=0.0)

    @cached_property
    def main_relation(self) -> Relation | None:
        """The relation at the centre of its telling, or else its first."""
        if self.telling and self.telling.relation_ids:
            return self.state.graph.relations[self.telling.relation_ids[0]]
        return next(iter(self.relations), None)

    @cached_property
    def event_type(self) -> str | None:
        """The type of its event, or None unless a word names it or the classifier is confident."""
        if self.telling is None or self.likeliest_type == SMALL_TALK:
            return None
        odds = dict(zip(EVENT_TYPES, np.frombuffer(self.telling.type_odds, "<f2"), strict=False))
        name = self.likeliest_type
        named = self.death.asserts_indirect_phrase or any(
            relation.concept == name for relation in self.relations
        )
        return name if named or odds.get(name, 0) >= self.state.settings.sure_type else None

    @cached_property
    def likeliest_type(self) -> str:
        """The best guess at its event's type. A word that names the event outweighs the classifier.

        A type of loss needs a word of loss too, so that the classifier alone never causes condolences.
        """
        main = self.main_relation
        name = self.telling.event_type if self.telling else SMALL_TALK
        if self.death.asserts_indirect_phrase:
            return "death"
        if main and main.concept in EVENT_TYPES and main.concept != "birth":
            return main.concept
        in_words = self.death.has_death_word or self.death.has_loss_word or self.matches("missing")
        unfounded = EVENT_TYPES[name].theme == "loss" and not in_words
        return SMALL_TALK if unfounded else name

    @property
    def has_time(self) -> bool:
        in_words = self._parse is not None and bool(find_times(self._parse, self.state.time_settings))
        return in_words or any(relation.when for relation in self.relations)

    @property
    def says_we(self) -> bool:
        words = self._parse.words if self._parse else ()
        return any((word.feats.get("Person"), word.feats.get("Number")) == ("1", "Plur") for word in words)

    @property
    def theme(self) -> str | None:
        return EVENT_TYPES[self.event_type].theme if self.event_type else None

    @property
    def people(self) -> list[Entity]:
        return [entity for entity in self.entities if entity.kind == "person"]

    @cached_property
    def dead_mentioned(self) -> list[Entity]:
        """The dead whom it mentions. Its words are looked up too, in case a name was linked to nobody."""
        people_index = self.state.graph.index(PeopleIndex)
        words = dict.fromkeys(_WORD.findall(self._matcher.folded))
        meant = (people_index.find(word, word, self.state.language) for word in words)
        found = [one for bearers in meant if all(each.died for each in bearers) for one in bearers]
        return list(dict.fromkeys([*(entity for entity in self.entities if entity.died), *found]))

    @cached_property
    def dead(self) -> list[Entity]:
        """The dead whom it is about. "She wants to sell Mum's house" mentions Mum, but is not about her."""
        taking_part = _participants(self.relations)
        living = any(not person.died for person in self.people)
        return [one for one in self.dead_mentioned if one.id in taking_part or not living]

    @cached_property
    def deceased(self) -> Entity | None:
        """The one whose death it reports, if any."""
        named = self.death.participants
        in_words = self.death.asserts_death_word and len(self.dead) == 1
        return next(
            (one for one in self.dead_mentioned if one.id in named or (in_words and one in self.dead)), None
        )

    @property
    def mourns(self) -> bool:
        """Whether it misses, or wishes for, someone who has died."""
        longs = self.matches("missing") or any(relation.modality == "wish" for relation in self.relations)
        return bool(self.dead) and longs

    @property
    def dead_treated_as_alive(self) -> Entity | None:
        """A dead person whom it speaks of in the present, the last few days or the future."""
        lately = self.age_in_days is not None and self.age_in_days <= LATELY_DAYS
        current = [r for r in self.relations if r.tense != "past" or lately]
        named = _participants(current)
        everyone = len(current) == len(self.relations)
        # The classifier finds loss in any talk of the dead, so the words must show that the death is known.
        knows = (
            self.death.has_death_word
            or self.death.asserts_indirect_phrase
            or (self.theme == "loss" and self.death.has_loss_word)
        )
        if self.deceased or self.mourns or (knows and "?" not in self.turn.text):
            return None
        return next((one for one in self.dead if one.id in named or everyone), None)

    @property
    def happened(self) -> bool:
        """Whether it tells of a real event in the past."""
        main = self.main_relation
        return bool(main and main.status == "happened" and main.tense == "past")

    @property
    def involves_patient(self) -> bool:
        """Whether the patient takes part in its main relation, or at least nobody else is the subject."""
        main = self.main_relation
        if main is None or SELF in main.subjects + main.others:
            return True
        actors = (self.state.graph.entities[one] for one in main.subjects)
        return not any(actor.kind in ("person", "animal", "unresolved") for actor in actors)

    @property
    def is_about_patient(self) -> bool:
        """Like `involves_patient`, but a turn with no relation must also have no noun as a subject."""
        if self.main_relation or self._parse is None:
            return self.involves_patient
        return not any(word.dep.startswith("nsubj") and word.upos != "PRON" for word in self._parse.words)

    @property
    def age_in_days(self) -> int | None:
        """The days from the end of its event to the turn, if known."""
        when = (self.event and self.event.when) or (self.main_relation and self.main_relation.when)
        last = when.days[1] if when and when.days else None
        return (self.state.graph.local_day(self.turn.said_at) - last).days if last else None

    @property
    def is_memory(self) -> bool:
        """Whether it tells of an earlier time of life, and not of recent news."""
        main = self.main_relation
        if (self.age_in_days or 0) > YEAR_DAYS:
            return True
        if main is None or main.tense != "past":
            return False
        counted = main.when and main.when.source in ("age", "life_stage", "linked", "historical")
        if self.age_in_days is not None and not counted:
            return False
        return bool(counted or main.habitual or self.dead or self.theme == "childhood")

    @cached_property
    def is_minimal(self) -> bool:
        """Whether it is only a "yes", an "ok" or a "don't know", which means nothing by itself."""
        says_little = any(map(self.matches, MINIMAL_ANSWERS)) or not any(
            map(str.isalnum, self._matcher.folded)
        )
        return says_little and SAD_SIGNS.isdisjoint(self.turn.text)

    @property
    def is_fragment(self) -> bool:
        """Whether it only adds a detail to a story, as in "The house." or "It was about money."."""
        units = self.state.graph.index(ByTurn).units(self.id)
        answers = all(unit.act == "answer" for unit in units)
        has_verb = any(word.upos == "VERB" for word in self._parse.words) if self._parse else False
        return not has_verb and (answers or not any(r.subjects or r.when for r in self.relations))

    @cached_property
    def feeling(self) -> Tone | None:
        return feeling_in(self._matcher.folded, self.state.language)

    @cached_property
    def may_repeat(self) -> bool:
        """Whether the agent may quote it. A follow-up is as private as the turn that it follows.

        Self-criticism ("I'm useless"), and talk of the dead as alive, are never repeated.
        """
        graph = self.state.graph
        replies = self.state.history.replies_about(self.id, "follows")
        followed = [turn_id for reply in replies for turn_id in reply.quotes if turn_id in graph.turns]
        fit = all(may_quote(graph, turn_id) for turn_id in (self.id, *followed))
        return fit and not (self.dead_treated_as_alive or self.matches("harsh"))

    @property
    def may_raise(self) -> bool:
        """Whether it may be quoted, and was never dropped, corrected or offered for deletion."""
        return self.may_repeat and not self.state.history.replies_about(
            self.id, "drop", "corrected", "forget.target"
        )

    def matches(self, name: PatternName) -> bool:
        return self._matcher.find(name) is not None


def feeling_in(folded_text: str, language: Language) -> Tone | None:
    """The tone of the text's words of feeling, or None. "Not happy" is bad, and "not bad" is neutral."""
    bad_negated = list(_negations("bad", folded_text, language))
    good_negated = list(_negations("good", folded_text, language))
    if not all(bad_negated) or any(good_negated) or not SAD_SIGNS.isdisjoint(folded_text):
        return "bad"
    if bad_negated:
        return "neutral"
    return "good" if good_negated else None


def _negations(name: PatternName, folded_text: str, language: Language) -> Iterator[bool]:
    """For each match of the pattern, whether it is negated."""
    for pattern in compiled_patterns(language)[name]:
        for match in pattern.finditer(folded_text):
            yield follows_negative_word(folded_text, match.start(), language)


def tone_of(message: Message) -> Tone:
    """Whether the turn is bad news, good news or neither.

    One sign of bad news is enough, but good news needs every sign to agree: a wrong "good" hurts most.
    """
    if message.is_minimal:
        return "neutral"
    if message.deceased or message.mourns or message.death.has_indirect_phrase or message.matches("harsh"):
        return "bad"
    if message.feeling == "bad":
        return (
            "neutral" if message.telling and message.valence >= message.state.settings.good_valence else "bad"
        )
    if _denies_trouble(message):
        return "neutral"
    if makes_light(message) or _supposes_trouble(message):
        return "bad"
    if not message.feeling and message.matches("laughter"):
        return "neutral"
    return _by_valence(message)


def fears(message: Message) -> bool:
    """Whether it expresses a fear, in so many words or as in "What if he falls?"."""
    return _supposes_trouble(message) or any(relation.modality == "fear" for relation in message.relations)


def _supposes_trouble(message: Message) -> bool:
    return bool(message.matches("what_if")) and message.valence <= message.state.settings.bad_valence


def makes_light(message: Message) -> bool:
    """Whether it tells bad news with a laugh or an ironic "great"."""
    main = message.main_relation
    worst = message.state.settings.bad_valence
    is_bad = (
        message.event_type is not None
        and max(EVENT_TYPES[message.event_type].valence, message.valence) <= worst
    )
    is_denied = main is not None and main.negated and message.theme not in TOLD_BY_DENIAL
    return is_bad and not is_denied and (message.matches("laughter") or message.matches("irony"))


def blames_self(message: Message) -> bool:
    """Whether it is harsh about the patient, and not as a report of what someone else said."""
    return message.matches("harsh") and not message.matches("hearsay")


def _denies_trouble(message: Message) -> bool:
    """Whether it says that a bad thing did not happen: "he never had a stroke", "we didn't argue"."""
    main = message.main_relation
    if main is None or any(not relation.negated for relation in message.relations):
        return False
    if main.concept == "have":
        return message.matches("ailment")
    named = EVENT_TYPES.get(main.concept)
    return named is not None and named.valence < 0 and named.theme not in TOLD_BY_DENIAL


def _by_valence(message: Message) -> Tone:
    """The tone by the turn's own valence, and the valence that is usual for its type of event."""
    settings = message.state.settings
    usual = EVENT_TYPES[message.likeliest_type].valence
    denies = has_negative_word(message.turn.text, message.state.language)
    if not message.feeling and message.event_type and usual <= settings.bad_valence and message.valence <= 0:
        return "bad"
    if message.valence <= settings.bad_valence:
        # A low valence is only the classifier's guess, so it needs a second sign.
        is_dire = message.event_type and message.valence <= settings.dire_valence
        is_confirmed = usual < 0 or (message.telling and (denies or is_dire))
        return "bad" if is_confirmed and not message.feeling else "neutral"
    unreal = any(relation.status not in ("happened", "planned") for relation in message.relations)
    if (
        denies
        or unreal
        or message.matches("contrast")
        or (message.event_type and usual < 0 and not message.feeling)
    ):
        return "neutral"
    if message.feeling == "good":
        return "good" if message.valence >= 0 else "neutral"
    return (
        "good" if message.event_type and min(usual, message.valence) >= settings.good_valence else "neutral"
    )
