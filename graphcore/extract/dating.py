"""Dates statements by their time expressions, and births by a stated age or date: "I am 74"."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from itertools import pairwise

from dateutil.relativedelta import relativedelta
from msgspec.structs import replace

from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.arguments import subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.milestones import ELDERS
from graphcore.extract.null_subjects import agreement_of
from graphcore.extract.statements import Statement
from graphcore.extract.tree import VERBAL, Node, Tree
from graphcore.model.ids import SELF
from graphcore.model.time import OWN_BIRTH, When
from graphcore.time import grammar as time_grammar
from graphcore.time.find import TimeExpression
from graphcore.time.resolve import resolve
from graphcore.time.tokens import tokenize

YOUNGEST = 3
"""The least age of a speaker, in years. A later date of birth is taken for a misreading."""
YOUNGEST_PARENT = 25
"""The least age of a speaker's parent, in years."""
OLDEST = 115
SHORT_YEARS = range(25, 100)
"""The two-digit years of birth that are read as 19xx."""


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
    ahead = stance.modality in ("plan", "wish", "obligation", "fear") and stance.tense != "past"
    when = resolve(statement.times, today, "future" if ahead else stance.tense, country, anchor, previous)
    if when and _is_a_century_late(statement, when, analysis, today):
        first, last = (day and day - relativedelta(years=100) for day in (when.first, when.last))
        return replace(when, first=first, last=last)
    # "I was born on 3 May" tells a birthday, and not that the speaker is a baby.
    own_birth = statement.concept == "birth" and analysis.voice.speaker in statement.subjects
    return None if own_birth and when and when.first and today.year - when.first.year < YOUNGEST else when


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


def note_ages(statements: list[Statement], analysis: TurnAnalysis, today: date) -> None:
    """Set `born` on each person whose present age is stated: "I am 74", "mia madre ha novant'anni"."""
    for statement in statements:
        stance, clause = statement.stance, statement.clause
        holds_now = stance.tense == "present" and stance.status == "happened" and len(statement.subjects) == 1
        age = _age(clause) if holds_now else None
        person = analysis.linker.get(statement.subjects[0]) if age and not analysis.asks(clause) else None
        if age and person and person.kind in ("self", "person") and not person.plural:
            last = today - relativedelta(years=age)
            first = last - relativedelta(years=1) + timedelta(days=1)
            analysis.linker.set_born(person, When(first, last, "age"))


def note_birth_date(analysis: TurnAnalysis, today: date) -> None:
    """Set the speaker's `born` from a date after a `birth_year` cue: "soy del 48", "date of birth: 1948"."""
    speaker = analysis.linker.get(analysis.voice.speaker)
    words = [word for word in analysis.tree.nodes if word.upos != "PUNCT" and word.rel != "cop"]
    for cue, first in pairwise(words):
        if speaker and "birth_year" in cue.cues and "birth_year" not in first.cues and not _is_anothers(cue):
            times = [time for time in analysis.expressions if time.start <= first.index < time.end]
            years = [
                1900 + year if year in SHORT_YEARS else year for year in numbers_in([first], analysis.tree)
            ]
            born = resolve(times, today, "past", None, None) if times else None
            if born is None and years and 0 < today.year - years[0] <= OLDEST:
                born = When(date(years[0], 1, 1), date(years[0], 12, 31), "said")
            if born and born.first and born.last and today.year - born.last.year >= YOUNGEST:
                analysis.linker.set_born(speaker, born)


def _is_anothers(cue: Node) -> bool:
    owners = (
        owner for word in (cue, *cue.ancestors()) for owner in word.kids("nmod:poss", "det:poss", "nsubj")
    )
    return any(owner.feat("Person") != "1" and "birth_year" not in owner.cues for owner in owners)


def numbers_in(numbers: list[Node], tree: Tree) -> list[int]:
    times = time_grammar.grammar_of(tree.language)
    texts = [token.text for token in tokenize([number.word for number in numbers], times.contractions)]
    return [int(found.value) for found in times.numbers.read(texts) if found.value.isdecimal()]


def _age(clause: Clause) -> int | None:
    """The age in years that the clause states, if any."""
    grammar, node = clause.tree.grammar, clause.node
    if clause.among(grammar.having) and grammar.age_with_have:
        # "Ho vent'anni di esperienza" is no age.
        years = [
            word
            for word in node.kids("obj", "obl")
            if word.lemma in grammar.age_words and not word.kids("nmod", "case")
        ]
        numbers = [number for word in years for number in word.kids("nummod")]
    elif clause.copular and clause.finite and not node.preposition and not grammar.age_with_have:
        measures = [node, *node.kids("obl", "nmod")] if node.lemma in grammar.age_words else []
        bare = (
            [*node.kids("compound", "nummod"), node, *node.kids("flat")]
            if node.upos == "NUM" and not node.kids("nmod")
            else []
        )
        numbers = bare + [
            number for word in measures for number in word.kids("nummod") if word.lemma in grammar.age_words
        ]
    else:
        return None
    return next((value for value in numbers_in(numbers, clause.tree) if value <= OLDEST), None)
