"""Asks for what is missing from an event: what it was about, who, when, and how it felt."""

from collections.abc import Iterator

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.ids import turn_of
from graphcore.reply.life import Life
from graphcore.reply.speech import Speech
from graphcore.reply.talk import Talk
from graphcore.reply.told import Told
from graphcore.reply.wording import called


def questions(talk: Talk, told: Told, subject: Told) -> Iterator[Speech]:
    """The best first. `subject` is the turn that began what is being talked about, which may be `told`."""
    tellers = talk.graph.index(Life).turns(subject.event) if subject.event else []
    living = [person for person in told.people or subject.people if not person.died]
    dead = told.dead or subject.dead
    person = called(talk, dead[0] if dead else living[0] if len(living) == 1 else None)
    for name in dict.fromkeys(_wanted(talk, told, subject)):
        asked = any(talk.history.replies(turn_id, name) for turn_id in {subject.id, *tellers})
        # The questions of one type of event differ in substance, and the others only in their wording.
        spent = asked and not (name.startswith(("ask.event", "ask.memory")) and subject.id != told.id)
        rested = not talk.did(name, within=1 if name.startswith("ask.event") else talk.settings.rest_replies)
        if not spent and rested and talk.has_new(name, person=person):
            yield talk.say(name, subject.id, person=person)


def _wanted(talk: Talk, told: Told, subject: Told) -> Iterator[str]:
    yield from _of_stance(told)
    dead = told.dead or subject.dead
    if _is_stranger(told) and not dead:
        yield "ask.stranger"
    if subject.happened and subject.is_own and _lacks_company(told) and _lacks_company(subject):
        yield f"ask.who.{subject.kind}"
    for each in (told, subject):
        if _may_assume_kind(each) and (not dead or each.theme == "loss"):
            yield f"ask.event.{each.kind}"
    if dead:
        yield "ask.loved"
    elif not subject.is_own and subject.tone == "bad" and subject.theme == "health":
        yield "ask.other"
    felt = told.feeling or subject.feeling
    is_state = subject.core is not None and subject.core.tense == "present"
    undated = not any(relation.when for each in (told, subject) for relation in each.relations)
    if (
        undated
        and not (subject.event and subject.event.when)
        and not talk.did("ask.stage", "ask.years", within=3)
    ):
        if subject.happened and subject.kind and subject.core and not subject.core.habitual:
            yield "ask.when"
        elif is_state and subject.tone == "bad":
            yield "ask.since"
    if subject.is_memory:
        yield "ask.felt" if not felt and subject.tone != "good" else "ask.memory"
        yield "ask.memory"
    elif "bad" in (told.tone, subject.tone):
        if not felt:
            yield "ask.felt" if subject.happened else "ask.feels"
        elif subject.id == told.id:
            yield "ask.cause"
        yield from ("ask.hardest", "ask.helps", "ask.support")
    elif subject.tone == "good":
        yield "ask.best" if subject.happened else "ask.enjoys"
    elif subject.telling and not felt:
        yield "ask.felt" if subject.happened else "ask.feels"
    yield "ask.more"


def _of_stance(told: Told) -> Iterator[str]:
    """What did not happen is asked about as the fear, dream, wish, plan or claim that it is."""
    if told.says("harsh"):
        yield "ask.harsh"
    modalities = {relation.modality for relation in told.relations}
    if "dream" in modalities:
        yield "ask.dream"
    elif "fear" in modalities:
        yield "ask.fear"
    elif told.core and told.core.status == "planned":
        yield "ask.plan"
    elif told.core and told.core.modality == "wish" and told.is_own and not (told.dead or told.core.negated):
        yield "ask.wish"
    elif any(relation.status == "reported" and relation.tense == "past" for relation in told.relations):
        yield "ask.claim"


def _may_assume_kind(told: Told) -> bool:
    """It is real, it is the patient's, and it does not go against how such a thing usually feels."""
    if told.kind is None or (told.core and told.core.status not in ("happened", "negated")):
        return False
    usual = EVENT_TYPES[told.kind]
    # "I can't sleep" tells of poor sleep, but "we didn't argue" of no quarrel.
    if told.core and told.core.negated and not (usual.theme in ("mind", "money") and told.tone == "bad"):
        return False
    if (told.tone == "bad" and usual.valence > 0) or (told.tone != "bad" and usual.valence <= -0.5):
        return False
    if told.is_memory and usual.frequency == "often" and not usual.ages:
        return False
    return told.is_own or usual.theme == "loss" or told.kind in ("child_birth", "grandchild_birth", "pet")


def _is_stranger(told: Told) -> bool:
    """One person, named for the first time and with no word on who they are."""
    if len(told.people) != 1 or told.theme == "love":
        return False
    [person] = told.people
    return bool(person.proper_name and not person.concept and turn_of(person.id) == told.id)


def _lacks_company(told: Told) -> bool:
    unknown = any(entity.kind == "unresolved" for entity in told.entities)
    return not (told.people or unknown or told.says("alone") or (told.event and told.event.people))
