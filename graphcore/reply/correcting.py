"""Accepts the patient's corrections: a name, a date, "that's wrong", and "don't bring that up again"."""

from graphcore.extract.time.find import find_times
from graphcore.extract.time.resolve import resolve
from graphcore.model.ids import turn_of
from graphcore.model.parse import Parse
from graphcore.model.truth import Correction
from graphcore.recall.links import Links
from graphcore.recall.people import Cast
from graphcore.reply.phrases import find
from graphcore.reply.speech import Speech, Words, noted
from graphcore.reply.subjects import Subject
from graphcore.reply.talk import Talk
from graphcore.reply.told import Told

BY_PATIENT = "patient"


def corrected(talk: Talk, parse: Parse, told: Told, subject: Told | None) -> Speech | None:
    """`subject` is what the last reply was about."""
    if renamed := _renamed(talk):
        return renamed
    checked = talk.did("recall.check")
    disputes = talk.hears("wrong") or (checked and talk.hears("no"))
    if not (disputes or talk.hears("amends") or talk.did("correct.ask")):
        return None
    if subject and (redated := _redated(talk, parse, told, subject)):
        return redated
    if talk.did("correct.ask") or (disputes and told.telling):
        if talk.hears("unsure") or talk.hears("never_mind"):
            return None
        # Of several quotations, there is no telling which one was wrong.
        sure = subject and not talk.did("recall.also", "recall.later", within=2)
        return (noted("corrected", subject.id) if subject and sure else Speech()) + talk.say("correct.taken")
    return talk.say("correct.ask", subject.id if subject else "") if disputes else None


def put_aside(talk: Talk, parse: Parse, subject: Told | None) -> Speech | None:
    """A lasting wish becomes a do-not-raise correction, which the clinician sees and can undo."""
    asked = talk.hears("never_raise")
    if not asked:
        return None
    named = Subject(talk, parse, asked.span("subject")) if asked.groupdict().get("subject") else None
    if named and named.terms:
        turn_ids, targets = [turn.id for turn in named.turns()], [person.id for person in named.people]
    else:
        turn_ids, targets = [subject.id] if subject else [], []
    links = talk.graph.index(Links)
    turn_ids = [one for one in turn_ids if talk.graph.turns[one].role == "patient"]
    targets = targets or list(dict.fromkeys(event.id for one in turn_ids for event in links.events(one)))
    marks = tuple(Correction("do_not_raise", (target,), by=BY_PATIENT) for target in targets)
    return noted("drop", *turn_ids) + talk.say("aside.always") + Speech(corrections=marks)


def _renamed(talk: Talk) -> Speech | None:
    """ "It's Helen, not Ellen", where an Ellen is known and no Helen was."""
    said = talk.hears("rename")
    if not said:
        return None
    right, wrong = (talk.turn.text[slice(*said.span(group))] for group in ("right", "wrong"))
    cast = talk.graph.index(Cast)
    bearers, namesakes = (
        [one for one in cast.called(name, name, talk.language) if name.lower() in _names(one.proper_name)]
        for name in (wrong, right)
    )
    known = [one for one in bearers if turn_of(one.id) != talk.turn.id]
    is_role = any(one not in namesakes for one in cast.called(right, right, talk.language))
    if len(known) != 1 or is_role or any(turn_of(one.id) != talk.turn.id for one in namesakes):
        return None
    name, person = right.title() if right.islower() else right, known[0]
    doubles = tuple(one.id for one in namesakes if one.id != person.id)
    edits = [Correction("merge", (person.id, *doubles), by=BY_PATIENT)] if doubles else []
    edits.append(Correction("rename", (person.id,), name=name, by=BY_PATIENT))
    thanks = talk.say("correct.name", name=Words(name, talk.turn.id))
    return noted("corrected", turn_of(person.id)) + thanks + Speech(corrections=tuple(edits))


def _names(proper_name: str | None) -> list[str]:
    return (proper_name or "").lower().split()


def _redated(talk: Talk, parse: Parse, told: Told, subject: Told) -> Speech | None:
    """A time and little else, or the same event told with another time."""
    times = [
        time
        for time in find_times(parse, talk.time)
        if not find("denied_time", talk.plain[: parse.words[time.start].start], talk.language)
    ]
    day, country = talk.graph.local_day(talk.turn.said_at), talk.graph.profile.country
    tense = "future" if subject.core and subject.core.status == "planned" else "past"
    when = resolve(times[:1], day, tense, country, None)
    if not (when and when.days):
        return None
    quoted = [Told(talk, one) for one in talk.session[0].quotes if one in talk.graph.turns]
    shown = [each for each in quoted if each.event] if talk.did("recall.check") else [subject]
    if told.telling and told.kind:
        shown = [each for each in shown if each.kind == told.kind]
    elif any(relation.subjects for relation in told.relations if relation.tense == "present"):
        return None
    dated = [each for each in shown if each.event and each.event.when] or shown
    if len(dated) != 1 or dated[0].event is None:
        return None
    edit = Correction("redate", (dated[0].event.id,), first=when.first, last=when.last, by=BY_PATIENT)
    thanks = talk.say("correct.date", time=Words(when.words, talk.turn.id))
    return noted("corrected", dated[0].id) + thanks + Speech(corrections=(edit,))
