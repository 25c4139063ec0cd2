"""The reply to something told: a sign that it was heard, and one question."""

from itertools import islice

from graphcore.extract.event_types import EVENT_TYPES
from graphcore.model.parse import Parse
from graphcore.recall.discretion import is_marked, may_quote
from graphcore.reply.openers import openers
from graphcore.reply.questions import questions
from graphcore.reply.recurrence import recurrence
from graphcore.reply.reflection import reflection
from graphcore.reply.reminiscence import is_reminiscing, prompt
from graphcore.reply.speech import Speech, noted
from graphcore.reply.talk import Talk
from graphcore.reply.told import Told
from graphcore.reply.wording import called

OCCASION_DAYS = 2
"""Two things told one after the other are separate if they happened further apart than this."""


def listened(talk: Talk, parse: Parse, told: Told, before: Told | None) -> list[Speech]:
    """The candidates, the likeliest first. `before` is what was being talked about."""
    subject = before if before and not _moves_on(told, before) else told
    mark = noted("follows", told.id) if subject is not told else Speech()
    if is_delicate(talk, told) or is_delicate(talk, subject):
        first = not talk.did("hear.trusted", "crisis", within=None) and told.tone == "bad"
        heard = talk.say("hear.trusted") if first else acknowledgement(talk, told, told, sober=True)
        return [mark + heard + talk.say("ask.gentle", subject.id)]
    if (absent := told.keeps_alive) and not told.lost and told.theme != "loss":
        person = called(talk, absent)
        return [
            talk.say("hear.absent", absent.id, person=person) + talk.say("ask.absent", told.id, person=person)
        ]
    heard = mark + _lead(talk, parse, told, subject)
    spent = len(talk.history.replies(subject.id, "ask")) >= talk.settings.questions_a_subject
    # Nobody changes the subject on someone who has just said something painful.
    if spent and told.tone != "bad":
        return [heard + onward for onward in onwards(talk)]
    asked = list(islice(questions(talk, told, subject), talk.settings.shortlist))
    if not asked and told.tone != "bad" and subject is not told:
        return [heard + onward for onward in onwards(talk)]
    return [heard + question for question in asked or [talk.say("ask.more", subject.id)]]


def onwards(talk: Talk) -> list[Speech]:
    """Where to go when there is no subject."""
    if is_reminiscing(talk) and not talk.flags:
        return [prompt(talk)]
    if found := [] if talk.did("open", within=2 * talk.settings.rest_replies) else openers(talk):
        return found
    return [talk.say("ask.open" if talk.did("ask", "open", within=None) else "ask.start")]


def acknowledgement(talk: Talk, told: Told, subject: Told, *, sober: bool = False) -> Speech:
    if told.says("harsh"):
        return talk.say("hear.harsh")
    if told.tone == "bad":
        feared = any(relation.modality == "fear" for relation in told.relations)
        name = "hear.fear" if feared else "hear.felt" if told.feeling and not told.happened else "hear.bad"
        return talk.say(name if talk.has_new(name) else "hear.bad")
    # A good thing within a bad story, or after a disclosure, is no cause for cheer.
    if told.tone != "good" or sober or talk.flags or (subject.tone == "bad" and not told.feeling):
        return talk.say("hear.neutral")
    if subject.tone == "bad":
        return talk.say("hear.fond" if told.is_memory else "hear.relief")
    if told.is_memory or subject.is_memory:
        return talk.say("hear.fond")
    return talk.say("hear.neutral" if told.dead else "hear.good")


def is_delicate(talk: Talk, told: Told) -> bool:
    """The patient may speak of it, and the agent listens, but does not repeat it, name it or dig."""
    if may_quote(talk.graph, told.id):
        return False
    everyday = told.kind and EVENT_TYPES[told.kind].valence >= 0 and told.tone != "bad"
    return not (talk.flags and everyday) or is_marked(talk.graph, told.id)


def _lead(talk: Talk, parse: Parse, told: Told, subject: Told) -> Speech:
    if told.lost and not talk.history.replies(told.lost.id, "hear.death"):
        return talk.say("hear.death", told.lost.id, person=called(talk, told.lost))
    heard = acknowledgement(talk, told, subject)
    if again := recurrence(talk, told):
        return heard + again
    reflected = reflection(talk, told, parse) if subject is told or told.feeling else None
    if reflected is None:
        return heard
    return reflected if told.tone == "neutral" else reflected + heard


def _moves_on(told: Told, before: Told) -> bool:
    """It tells of another kind of event, of other people, or of another day."""
    if told.telling is None or (told.event and told.event == before.event):
        return False
    if before.telling is None or (told.lost and told.lost != before.lost):
        return True
    ages = told.age_in_days, before.age_in_days
    if ages[0] is not None and ages[1] is not None and abs(ages[0] - ages[1]) > OCCASION_DAYS:
        return True
    strangers = before.people and told.people and not any(one in before.people for one in told.people)
    # How one feels about a thing is part of that thing.
    same_people = any(one in before.people for one in told.people)
    other_theme = told.kind and told.theme not in (before.theme, "mind") and not same_people
    return bool(strangers or other_theme or (told.kind == "poor_sleep" != before.kind))
