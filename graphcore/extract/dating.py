"""Give statements their time, and date again what was counted from an event once that event has a date."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from graphcore.extract.arguments import subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.event_types import EVENT_TYPES
from graphcore.extract.grammar import grammar_of
from graphcore.extract.null_subjects import agreement_of
from graphcore.extract.reading import Reading
from graphcore.extract.statements import Statement, read_statements
from graphcore.extract.time.find import TimeExpression
from graphcore.extract.time.resolve import anchored, resolve
from graphcore.extract.tree import VERBAL
from graphcore.model.graph import Graph, Record
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity, Relation
from graphcore.model.text import fold
from graphcore.model.time import OWN_BIRTH, When

LONGEST_CHAIN = 5
"""Of times counted from times. It also ends a circle of them."""


def when_of(
    statement: Statement, reading: Reading, today: date, country: str | None, previous: When | None
) -> When | None:
    """`previous` is the time that the story had reached, for "a year later"."""
    anchor = next(filter(None, (_anchor(time, statement, reading) for time in statement.times)), None)
    stance = statement.stance
    ahead = stance.modality in ("plan", "wish", "obligation", "fear") and stance.tense != "past"
    return resolve(statement.times, today, "future" if ahead else stance.tense, country, anchor, previous)


def lies_ahead(statement: Statement, when: When | None, today: date) -> bool:
    """Whether a present tense tells of a plan: "I'm seeing her on Friday", "stasera esco"."""
    clause, stance = statement.clause, statement.stance
    if stance.tense == "past" or stance.modality not in (None, "obligation") or statement.only_dates:
        return False
    if stance.habitual or clause.frame in ("know", "think") or clause.among(clause.tree.grammar.feelings):
        return False
    if when and when.first and when.first > today:
        return True
    later = "later" in clause.cues and not (clause.copular or stance.habitual or stance.negated)
    return later and not clause.among(clause.tree.grammar.stative | clause.tree.grammar.feelings)


def _anchor(time: TimeExpression, statement: Statement, reading: Reading) -> str | None:
    if time.from_birth:
        whose = _whose_age(time, statement, reading)
        return OWN_BIRTH if SELF in whose or not whose else f"birth:{whose[0]}"
    if time.anchor_word not in reading.anchors:
        return None
    event = next(
        (found for found in read_statements(reading) if found.clause.node.index == time.anchor_word), None
    )
    if event is None:
        return None
    whose = () if event.names_an_event and not event.others else event.subjects
    return f"{event.concept}:{SELF if SELF in whose else next(iter(whose), '')}"


def _whose_age(time: TimeExpression, statement: Statement, reading: Reading) -> Sequence[str]:
    clause, voice = statement.clause, reading.participants.voice(statement.clause)
    owner = reading.tree.nodes[time.owner_word] if time.owner_word is not None else None
    if owner and owner.upos not in VERBAL:
        return reading.referents.of(owner, voice)
    subject = reading.cast.get(statement.subjects[0]) if len(statement.subjects) == 1 else None
    someone = subject and subject.kind in ("self", "person", "animal") and not subject.plural
    if agreement := agreement_of(Clause(owner, reading.tree)) if owner else None:
        if agreement.sure:
            return statement.subjects if agreement.person == 3 and someone else (voice.speaker,)
        # "Cuando tenía diez años murió mi madre": she is named too late to be the one who was ten.
        if (word := subject_word(clause)) and word.index > time.start:
            return (voice.speaker,)
    # "Dad left me at five", but "Mum had me at twenty".
    bore = statement.concept == "child_birth" or clause.among(reading.tree.grammar.having)
    return (
        statement.subjects
        if someone and (bore or voice.speaker not in statement.others)
        else (voice.speaker,)
    )


class Anchors:
    """The dated events that a time can be counted from, and the relations that count from each."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._dated: dict[str, Relation] = {}
        self.waiting: dict[str, set[str]] = defaultdict(set)

    def update(self, records: Sequence[Record]) -> None:
        for relation in records:
            if not isinstance(relation, Relation) or relation.when is None:
                continue
            if relation.when.anchor:
                self.waiting[relation.when.anchor].add(relation.id)
            for key in anchor_keys(relation):
                if key not in self._dated or relation.order >= self._dated[key].order:
                    self._dated[key] = relation

    def days_of(self, key: str) -> tuple[date | None, date | None] | None:
        """A stated date of birth comes first, then what was told, then an age."""
        if key == OWN_BIRTH and (born := self._graph.profile.born):
            return born, born
        if (told := self._dated.get(key)) and told.when:
            return told.when.days
        kind, _, entity_id = key.partition(":")
        entity = self._graph.entities.get(entity_id) if kind == "birth" else None
        return entity.born.days if entity and entity.born else None


def anchor_keys(relation: Relation) -> list[str]:
    """The keys under which others may count from it: one a subject, and one for "the funeral"."""
    when = relation.when
    if not (when and when.days and all(when.days)) or relation.negated or relation.modality:
        return []
    if relation.concept not in EVENT_TYPES and _is_everyday(relation):
        return []
    keys = [f"{relation.concept}:{entity_id}" for entity_id in (*relation.subjects, "")]
    return [key for key in keys if key != when.anchor]


def _is_everyday(relation: Relation) -> bool:
    """One coming or getting is not the other that "when I came" means."""
    lemma, grammar = fold(relation.lemma), grammar_of(relation.language)
    return lemma in grammar.hollow or (
        lemma in grammar.frames["motion"] | grammar.intransitive and relation.concept != "move"
    )


def redated(graph: Graph, new: Sequence[Record]) -> list[Relation]:
    """The relations whose time the new records settle or change: call it again with them, for chains."""
    anchors = graph.index(Anchors)
    due: set[str] = set()
    for record in new:
        if isinstance(record, Relation):
            due.update([record.id], *(anchors.waiting.get(key, ()) for key in anchor_keys(record)))
        elif isinstance(record, Entity) and record.born:
            due.update(anchors.waiting.get(f"birth:{record.id}", ()))
    changed = []
    for relation in map(graph.relations.__getitem__, sorted(due)):
        if relation.when and relation.when.anchor and (days := anchors.days_of(relation.when.anchor)):
            when = anchored(relation.when, *days)
            if when != relation.when:
                changed.append(replace(relation, when=when))
    return changed
