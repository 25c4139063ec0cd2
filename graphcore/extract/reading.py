"""Read one turn's clauses into statements (Personal Space Graph: entity-relation extraction)."""

from dataclasses import dataclass, field, replace

from graphcore.extract.acts import is_formula, is_question
from graphcore.extract.clause_times import ClauseTimes
from graphcore.extract.clauses import Clause, find_clauses
from graphcore.extract.event_types import named_type
from graphcore.extract.grammar import Frame
from graphcore.extract.identity import given_name, name
from graphcore.extract.linking import Cast
from graphcore.extract.participants import Other, Participants
from graphcore.extract.predicates import completion, concept_of, predicate_words
from graphcore.extract.quotes import find_quotes
from graphcore.extract.referents import OUTSIDER, Referents, Voice
from graphcore.extract.salience import Salience
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.stance import Stance, Stances, is_future
from graphcore.extract.time.find import TimeExpression, find_times
from graphcore.extract.tree import Node, Tree
from graphcore.model.parse import Parse

_FOLDED: tuple[Frame, ...] = ("aspect", "habit", "able", "must", "should", "may", "wish", "plan")
"""These give no relation of their own: "keeps insulting me" is one edge."""
_SHARING: tuple[Frame, ...] = ("stop", "fail", "intend", "like", "decide", "motion", "going")
"""These give one, which reaches their complement's participants: "stopped seeing Anna"."""


@dataclass
class Statement:
    """A relation, before it has its place in the graph."""

    clause: Clause
    node: Node
    words: list[Node]
    lemma: str
    concept: str
    predicate: str
    completion: list[str]
    subjects: tuple[str, ...]
    objects: tuple[str, ...]
    others: tuple[str, ...]
    """The objects, then the rest."""
    stance: Stance
    times: list[TimeExpression] = field(default_factory=list)
    only_dates: bool = False


class Reading:
    def __init__(
        self,
        turn_id: str,
        parse: Parse,
        voice: Voice,
        cast: Cast,
        salience: Salience,
        settings: ExtractSettings,
    ) -> None:
        self.tree = tree = Tree(parse)
        self.voice = voice
        self._cast = cast
        expressions = find_times(parse, settings.time)
        self._anchors = {found.anchor_word for found in expressions if found.anchor_word is not None}
        self.timed = {index for found in expressions for index in range(found.start, found.end)}
        self.clauses = find_clauses(tree, self.timed, self._anchors)
        self.times = ClauseTimes(tree, self.clauses, expressions)
        self.referents = Referents(tree, turn_id, cast, salience, settings.lexicon)
        self._quotes = find_quotes(tree, self.clauses)
        self._attributions = {clause: word for clause in self.clauses if (word := _attribution(clause))}
        skipped = self._no_participants()
        self.participants = Participants(tree, voice, self._quotes, skipped, cast, salience, self.referents)
        self._stances = Stances(voice.speaker, self.participants.subjects, self._attributed)
        told = [clause for clause in self.clauses if not is_formula(clause)]
        for clause in told:
            self.participants.others(clause)
        self.candidates = [self._statement(clause) for clause in told if not self._is_folded(clause)]
        """Questions and talk about the talk too."""
        self.statements = [self._asked(found) for found in self.candidates if self._is_told(found)]

    def _no_participants(self) -> set[int]:
        set_phrases = {node.index for node in self.tree.nodes if node.upos == "NOUN" and node.cues}
        return self.timed | set_phrases | {word.index for word in self._attributions.values()}

    def _attributed(self, clause: Clause) -> tuple[str | None] | None:
        """The source of a quoted clause, of one with "according to", and of one before "…, she said"."""
        if clause in self._quotes:
            speaker = self.participants.voice(clause).speaker
            return (speaker if speaker != OUTSIDER else None,)
        if clause in self._attributions:
            sources = self.referents.of(self._attributions[clause], self.voice)
        else:
            asides = (child for child in clause.children if child.link == "main" and child.frame == "say")
            bare = (
                aside for aside in asides if not (aside.complements or aside.node.kids("obj", "obl", "cc"))
            )
            sources = next((self.participants.subjects(aside) for aside in bare), ())
        return (
            (sources[0],)
            if sources and self.voice.speaker not in sources and sources != (OUTSIDER,)
            else None
        )

    def _is_folded(self, clause: Clause) -> bool:
        folding = [
            child
            for child in clause.complements
            if child.node.head is clause.node or clause.frame == child.governing
        ]
        if not folding:
            return False
        if clause.frame == "going":
            return is_future(clause, self._stances.of(clause))
        if clause.frame == "like":
            return self._stances.of(folding[0]).modality == "wish"
        if clause.frame in ("think", "wonder", "hearsay", "know") and not clause.copular:
            mine = self.participants.subjects(clause) in ((self.voice.speaker,), ())
            return mine and clause.tense == "present" and not self.participants.others(clause)
        return clause.frame in _FOLDED and not (
            clause.frame == "aspect" and self.participants.others(clause) and clause.node.kids("obj", "obl")
        )

    def _statement(self, clause: Clause) -> Statement:
        chain = [clause]
        while (parent := chain[0].parent) and chain[0].link == "complement" and self._is_folded(parent):
            if chain[0].finite and parent.frame not in ("wish", "may"):
                break
            chain.insert(0, parent)
        if clause.frame in _SHARING:
            chain += [child for child in clause.complements[:1] if not child.finite]
        subjects = self.participants.subjects(clause)
        found = [other for part in chain for other in self.participants.others(part)]
        others = [
            other
            for other in found
            if other.entity_id not in subjects
            or other.node.upos == "PRON"
            and other.node.rel != "iobj"
            and other in self.participants.others(clause)
        ]
        others = [
            other
            for other in others
            if not any(
                other.node in part.node.kids("obj")
                and f"noun {other.node.lemma}" in self.tree.tables.frame
                and part.complements
                for part in chain
            )
        ]
        others.sort(key=lambda other: not other.direct)
        if (given := given_name(clause)) and (phrase := self.referents.phrase(given)):
            name(self._cast, self.referents, subjects, phrase)
        words = [word for part in chain for word in predicate_words(part, self.timed)]
        words += [
            word
            for part in chain
            if part.complements
            for word in part.node.kids("obj")
            if f"noun {word.lemma}" in self.tree.tables.frame
        ]
        times = self.times.of(clause)
        stance = self._stances.of(clause)
        statement = Statement(
            clause,
            clause.node,
            [word for part in chain for word in part.words],
            clause.node.word.lemma.lower(),
            concept_of(clause),
            self._phrase(words, others),
            completion(clause) + [part.node.lemma for part in chain[chain.index(clause) + 1 :]],
            subjects,
            _ids([other for other in others if other.direct]),
            _ids(others) + self._owners_of_events(others, subjects),
            replace(stance, habitual=stance.habitual or any(time.habitual for time in times)),
            times,
            clause.node.index in self._anchors,
        )
        return self._as_event_noun(statement) or statement

    def _phrase(self, words: list[Node], others: list[Other]) -> str:
        """With the preposition that leads to its first participant: "litigo spesso con"."""
        if others and not others[0].direct and (cases := others[0].node.kids("case")):
            words = [
                *words,
                *(
                    word
                    for case in cases
                    if case.index > words[0].index
                    for word in (case, *case.kids("fixed"))
                ),
            ]
        return self.tree.said(words).lower()

    def _owners_of_events(self, others: list[Other], subjects: tuple[str, ...]) -> tuple[str, ...]:
        """Whose wedding it was takes part in going to it."""
        entities = filter(None, (self._cast.get(other.entity_id) for other in others))
        owners = (entity.owner_id for entity in entities if entity.kind == "event" and entity.owner_id)
        return tuple(owner for owner in dict.fromkeys(owners) if owner not in (*subjects, *_ids(others)))

    def _as_event_noun(self, statement: Statement) -> Statement | None:
        """ "The funeral was in May", "after the divorce": the noun is the predicate, and its owner the subject."""
        clause, grammar = statement.clause, self.tree.grammar
        if clause.node.upos == "NOUN" and not clause.auxiliaries and not clause.node.kids("nsubj"):
            noun = clause.node
        elif clause.node.index in self.timed or (clause.among(grammar.happening) and statement.times):
            noun = next(iter(clause.node.kids("nsubj")), clause.node)
        else:
            return None
        phrase = (
            self.referents.phrase(noun)
            if noun.upos == "NOUN" and (noun.index not in self.timed or statement.only_dates)
            else None
        )
        if phrase is None or phrase.description.kind != "event":
            return None
        events = self.referents.of(noun, self.participants.voice(clause))
        event = self._cast.get(events[0]) if events else None
        owners = (
            (event.owner_id,)
            if event and event.owner_id
            else statement.subjects * (noun is clause.node and not statement.only_dates)
        )
        others = tuple(dict.fromkeys(one for one in (*events, *statement.others) if one not in owners))
        return replace(
            statement,
            node=noun,
            lemma=noun.word.lemma.lower(),
            concept=self.tree.tables.event_type.get(noun.lemma)
            or named_type(noun.lemma, self.tree.language)
            or phrase.description.concept
            or noun.lemma,
            predicate=phrase.description.noun or noun.word.text,
            subjects=owners or events,
            objects=(),
            others=others if owners else tuple(one for one in others if one not in events),
        )

    def _is_told(self, statement: Statement) -> bool:
        clause = statement.clause
        if not self.is_about_life(statement) or self._is_in_talk(clause):
            return False
        if not self.asks(clause):
            return True
        people = [one for one in (*statement.subjects, *statement.others) if self._cast.is_person(one)]
        return (
            statement.stance.modality == "condition"
            and "condition" in clause.cues
            or (self.voice.speaker in people and len(people) > 1)
        )

    def is_about_life(self, statement: Statement) -> bool:
        """False for talk about the talk, and for a clause that has lost its content: "I did"."""
        clause, grammar = statement.clause, self.tree.grammar
        everyone = (*statement.subjects, *statement.others)
        if not everyone or OUTSIDER in everyone:
            return False
        if clause.node.index in self.timed and statement.node is clause.node and not statement.only_dates:
            return False
        if clause.link == "relative" and not clause.finite and len(everyone) < 2:
            return False
        company = [one for one in statement.others if self._cast.is_person(one)]
        if clause.among(grammar.talking) and not company and statement.stance.tense != "past":
            if self.voice.speaker in statement.subjects or self.voice.addressee in statement.subjects:
                return False
        hollow = clause.node.upos == "AUX" or (
            clause.frame in ("think", "know", "say") and not clause.copular
        )
        complete = (
            statement.others
            or statement.completion
            or statement.times
            or clause.node.kids("expl", "obj", "obl")
        )
        return bool(
            complete
            or not hollow
            or clause.complements
            or (
                clause.node.upos == "AUX"
                and clause.node.kids("advmod")
                and clause.node.lemma not in grammar.question_openers
            )
        )

    def asks(self, clause: Clause) -> bool:
        """What a question takes for granted is not asked: "do you know that my dog died?"."""
        top = clause
        while top.parent and top.link in ("complement", "conjunct") and top.node.unit == top.parent.node.unit:
            if (
                top.finite
                and top.governing in ("know", "say")
                and not top.marks & {"condition", "question_word"}
            ):
                return False
            top = top.parent
        granted = top.link == "relative" or (
            top.link == "adverbial" and "condition" not in top.marks and top.finite
        )
        return not granted and clause not in self._quotes and is_question(self.tree, clause.node)

    def _is_in_talk(self, clause: Clause) -> bool:
        """Whether it hangs, with no tense of its own, on a set phrase or on a request."""
        while not clause.finite and clause.parent and clause.link != "main":
            clause = clause.parent
            if is_formula(clause) or OUTSIDER in self.participants.subjects(clause):
                return True
        return False

    def _asked(self, statement: Statement) -> Statement:
        asked = self.asks(statement.clause)
        return replace(statement, stance=statement.stance.under("question")) if asked else statement


def _attribution(clause: Clause) -> Node | None:
    """The noun in "according to my sister"."""
    nouns = (
        word for word in clause.words if word.upos in ("NOUN", "PROPN", "PRON") and word is not clause.node
    )
    return next(
        (noun for noun in nouns if any("attribution" in case.cues for case in noun.kids("case", "mark"))),
        None,
    )


def _ids(others: list[Other]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(other.entity_id for other in others))
