"""Dates statements by their time expressions."""

from collections.abc import Mapping, Sequence
from datetime import date

from dateutil.relativedelta import relativedelta
from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.arguments import subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.milestones import ELDERS
from graphcore.extract.null_subjects import agreement_of
from graphcore.extract.statements import Statement
from graphcore.extract.tree import VERBAL
from graphcore.model.ids import SELF
from graphcore.model.parse import Language, Word
from graphcore.model.time import OWN_BIRTH, When
from graphcore.time import grammar as time_grammar
from graphcore.time.find import TimeExpression
from graphcore.time.resolve import resolve
from graphcore.time.tokens import tokenize

YOUNGEST = 3
"""The least age of a speaker, in years. A later date of birth is taken for a misreading."""
YOUNGEST_PARENT = 25
"""The least age of a speaker's parent, in years."""


def when_of(
    statement: Statement,
    analysis: TurnAnalysis,
    events: Mapping[int, Statement],
    today: date,
    country: str | None,
    previous: When | None,
) -> When | None:
    """Resolve a statement's time expressions to an interval.

    `events` are the turn's statements by predicate index, as possible anchors. `previous` is the last past
    time told, from which "a year later" counts.
    """
    anchor = next(
        filter(None, (_anchor(time, statement, analysis, events) for time in statement.times)), None
    )
    stance = statement.stance
    if any(_is_only_recalled(time, statement, events) for time in statement.times):
        return None
    ahead = stance.modality in ("plan", "wish", "obligation", "fear") and stance.tense != "past"
    when = resolve(statement.times, today, "future" if ahead else stance.tense, country, anchor, previous)
    if when and _is_a_century_late(statement, when, analysis, today):
        first, last = (day and day - relativedelta(years=100) for day in (when.first, when.last))
        return replace(when, first=first, last=last)
    # "I was born on 3 May" tells a birthday, and not that the speaker is a baby.
    own_birth = statement.concept == "birth" and analysis.voice.speaker in statement.subjects
    return None if own_birth and when and when.first and today.year - when.first.year < YOUNGEST else when


def _is_only_recalled(time: TimeExpression, statement: Statement, events: Mapping[int, Statement]) -> bool:
    """Whether a past "when" is a present thought's subject, and not its time: "I think of when I fell"."""
    event = events.get(time.anchor_word) if time.anchor_word is not None else None
    is_past = event is not None and event.stance.tense == "past"
    return time.match.value == "anchor" and is_past and statement.stance.tense == "present"


def _is_a_century_late(statement: Statement, when: When, analysis: TurnAnalysis, today: date) -> bool:
    """Whether a two-digit year would make the speaker's parent a child: "My mother was born in '23"."""
    if statement.concept != "birth" or when.source != "said" or when.first is None:
        return False
    born = filter(None, map(analysis.linker.get, statement.subjects))
    is_elder = any(one.concept in ELDERS and one.owner_id == analysis.voice.speaker for one in born)
    is_too_young = today.year - when.first.year < YOUNGEST_PARENT
    return is_elder and is_too_young and str(when.first.year) not in when.words


def lies_ahead(statement: Statement, when: When | None, today: date) -> bool:
    """Whether a statement in the present tense is a plan: "I'm seeing her on Friday", "stasera esco"."""
    clause, stance = statement.clause, statement.stance
    if stance.tense == "past" or stance.modality not in (None, "obligation") or statement.only_dates:
        return False
    if stance.habitual or clause.frame in ("know", "think") or clause.among(clause.tree.grammar.feelings):
        return False
    if when and when.first and when.first > today:
        return True
    later = "later" in clause.cues and not (clause.copular or stance.habitual or stance.negated)
    return later and not clause.among(clause.tree.grammar.stative | clause.tree.grammar.feelings)


def _anchor(
    time: TimeExpression, statement: Statement, analysis: TurnAnalysis, events: Mapping[int, Statement]
) -> str | None:
    """The key of the birth or event that the time counts from, if any."""
    if time.from_birth:
        whose = _whose_age(time, statement, analysis)
        return OWN_BIRTH if SELF in whose or not whose else f"birth:{whose[0]}"
    event = events.get(time.anchor_word) if time.anchor_word in analysis.anchors else None
    if event is None:
        return None
    whose = () if event.names_an_event and not event.others else event.subjects
    return f"{event.concept}:{SELF if SELF in whose else next(iter(whose), '')}"


def _whose_age(time: TimeExpression, statement: Statement, analysis: TurnAnalysis) -> Sequence[str]:
    """The ids of those whose age the time gives: "at five", "when she was ten"."""
    clause, voice = statement.clause, analysis.participants.voice(statement.clause)
    owner = analysis.tree.nodes[time.owner_word] if time.owner_word is not None else None
    if owner and owner.upos not in VERBAL:
        return analysis.referents.of(owner, voice)
    subject = analysis.linker.get(statement.subjects[0]) if len(statement.subjects) == 1 else None
    someone = subject and subject.kind in ("self", "person", "animal") and not subject.plural
    if agreement := agreement_of(Clause(owner, analysis.tree)) if owner else None:
        if agreement.sure:
            return statement.subjects if agreement.person == 3 and someone else (voice.speaker,)
        # "Cuando tenía diez años murió mi madre": she is named too late to be the one who was ten.
        if (word := subject_word(clause)) and word.index > time.start:
            return (voice.speaker,)
    # "Dad left me at five", but "Mum had me at twenty".
    bore = statement.concept == "child_birth" or clause.among(analysis.tree.grammar.having)
    return (
        statement.subjects
        if someone and (bore or voice.speaker not in statement.others)
        else (voice.speaker,)
    )


def numbers_among(words: Sequence[Word], language: Language) -> list[int]:
    """The whole numbers that the words give, in figures or spelt out."""
    times = time_grammar.grammar_of(language)
    texts = [token.text for token in tokenize(words, times.contractions)]
    found = {one.start: int(one.value) for one in times.numbers.read(texts) if one.value.isdecimal()}
    return list(found.values())
