"""Accepts the patient's corrections: a name, a date, "that's wrong", and "don't bring that up again"."""

import re
from datetime import date

from graphcore.dialogue.intents import find_pattern
from graphcore.dialogue.recall import NamedSubject, just_recalled
from graphcore.dialogue.state import DialogueState, Response, SourcedText, silent_move
from graphcore.dialogue.understanding import Message
from graphcore.extract.grammar import grammar_of
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.people import people
from graphcore.extract.lexicon.table import key
from graphcore.model.ids import turn_of
from graphcore.model.parse import Parse
from graphcore.model.personal import Tense
from graphcore.model.time import When
from graphcore.model.truth import Correction
from graphcore.search.lookups import Links, PeopleIndex
from graphcore.search.passages import terms
from graphcore.time.find import find_times
from graphcore.time.resolve import resolve
from graphcore.time.units import unit_around

BY_PATIENT = "patient"

_YEAR = re.compile(r"\b(?:19|20)\d\d\b")


def accept_correction(
    state: DialogueState, parse: Parse, message: Message, subject: Message | None
) -> Response | None:
    """The response to a correction, or None if the turn is not one. `subject` is that of the last reply."""
    if renamed := _rename(state, subject):
        return renamed
    checked = state.last_move("recall.check")
    disputes = state.matches("wrong") or (checked and state.matches("no"))
    if not (disputes or state.matches("amends") or state.last_move("correct.ask")):
        return None
    if subject and (redated := _redate(state, parse, message, subject)):
        return redated
    about = subject.id if subject else ""
    if message.is_minimal or not (state.last_move("correct.ask") or _says_more(state, parse)):
        return state.say("correct.ask", about) if disputes else None
    if not (disputes or state.last_move("correct.ask")):
        return None
    # If several turns were quoted, it is unknown which was wrong, so none is marked.
    sure = subject and len(just_recalled(state, within=2)) < 2
    return (silent_move("corrected", about) if sure else Response()) + state.say("correct.taken", about)


def _says_more(state: DialogueState, parse: Parse) -> bool:
    """Whether the turn has content words after its "that's wrong"."""
    dispute = state.matches("wrong")
    return any(parse.words[term.word].start >= (dispute.end() if dispute else 0) for term in terms(parse))


def accept_do_not_raise(state: DialogueState, parse: Parse, subject: Message | None) -> Response | None:
    """Answer "never mention that again" with a do-not-raise correction, which a clinician can
    see and undo.
    """
    asked = state.matches("never_raise")
    if not asked:
        return None
    named = NamedSubject(state, parse, asked.span("subject")) if asked.groupdict().get("subject") else None
    if named and named.terms:
        turn_ids, targets = [turn.id for turn in named.turns()], [person.id for person in named.people]
    else:
        turn_ids, targets = [subject.id] if subject else [], []
    links = state.graph.index(Links)
    turn_ids = [one for one in turn_ids if state.graph.turns[one].role == "patient"]
    told = (telling for one in turn_ids for telling in links.tellings(one))
    targets = targets or list(dict.fromkeys(map(links.event_id, told)))
    marks = tuple(Correction("do_not_raise", (target,), by=BY_PATIENT) for target in targets)
    return silent_move("drop", *turn_ids) + state.say("aside.always") + Response(corrections=marks)


def _right_and_wrong_name(state: DialogueState, subject: Message | None) -> tuple[str, str] | None:
    """The new name and the old one. In "it's Helen, I typed it wrong", the subject gives the old one."""
    text = state.turn.text
    if said := state.matches("rename"):
        return text[slice(*said.span("right"))], text[slice(*said.span("wrong"))]
    said = state.matches("misnamed")
    named = [one.proper_name for one in subject.people if one.proper_name] if subject else []
    if not said or len(named) != 1:
        return None
    right = text[slice(*said.span("right"))]
    sense = name_sense(right, state.language)
    return (right, named[0]) if sense and sense.kind == "person" and not sense.ambiguous else None


def _rename(state: DialogueState, subject: Message | None) -> Response | None:
    """Rename a person after "it's Helen, not Ellen", if one Ellen is known and no Helen was before."""
    if not (names := _right_and_wrong_name(state, subject)):
        return None
    right, wrong = names
    # "Brother, not sister" corrects a story, and is not a change of name.
    if any(key(name) in people(state.language, True) for name in (right, wrong)):
        return None
    people_index = state.graph.index(PeopleIndex)
    namesakes = people_index.find(right, right, state.language)
    known = [
        one for one in people_index.find(wrong, wrong, state.language) if turn_of(one.id) != state.turn.id
    ]
    if len(known) != 1 or any(turn_of(one.id) != state.turn.id for one in namesakes if one != known[0]):
        return None
    name, person = right.title() if right.islower() else right, known[0]
    doubles = tuple(one.id for one in namesakes if one.id != person.id)
    edits = [Correction("merge", (person.id, *doubles), by=BY_PATIENT)] if doubles else []
    edits.append(Correction("rename", (person.id,), name=name, by=BY_PATIENT))
    thanks = state.say("correct.name", name=SourcedText(name, state.turn.id))
    return silent_move("corrected", turn_of(person.id)) + thanks + Response(corrections=tuple(edits))


def _redate(state: DialogueState, parse: Parse, message: Message, subject: Message) -> Response | None:
    """Redate an event, if the turn is little more than a time, or retells a just-recalled event with one."""
    times = find_times(parse, state.time_settings)
    meant = [
        t
        for t in times
        if not find_pattern("denied_time", state.matcher.folded[: parse.words[t.start].start], state.language)
    ]
    day, country = state.graph.local_day(state.turn.said_at), state.graph.profile.country
    tense: Tense = "future" if subject.main_relation and subject.main_relation.status == "planned" else "past"
    when = resolve(meant[:1], day, tense, country, None) if times else _bare_year(state, subject)
    if not (when and when.days):
        return None
    recalled = just_recalled(state, within=2)
    shown = [Message(state, one) for one in recalled] or [subject]
    timed = {word for time in times for word in range(time.start, time.end)}
    dispute = state.matches("wrong")
    rest = [
        word
        for place, word in enumerate(parse.words)
        if place not in timed and word.upos in ("NOUN", "PROPN", "VERB", "ADJ")
        if not (dispute and word.start < dispute.end())
        and word.lemma not in grammar_of(parse.language).happening
    ]
    if rest:
        shown = [
            each
            for each in shown
            if state.last_move("recall.check", "correct.ask")
            and message.event_type
            and each.event_type == message.event_type
        ]
    dated = {each.event.id: each for each in shown if each.event and each.event.when}
    if len(dated) != 1:
        return None
    [(event_id, source)] = dated.items()
    edit = Correction("redate", (event_id,), first=when.first, last=when.last, by=BY_PATIENT)
    thanks = state.say("correct.date", source.id, time=SourcedText(when.words, state.turn.id))
    return silent_move("corrected", source.id) + thanks + Response(corrections=(edit,))


def _bare_year(state: DialogueState, subject: Message) -> When | None:
    """Read the number in "I meant 2016" as a year, but only if the event was dated by a year."""
    years = _YEAR.findall(state.turn.text)
    stated = subject.event.when if subject.event else None
    if len(years) != 1 or stated is None or not _YEAR.search(stated.words):
        return None
    return When(*unit_around(date(int(years[0]), 1, 1), "year"), "said", years[0])
