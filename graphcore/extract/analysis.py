"""Works out the participants, stance and times of a turn's clauses, and holds them for the later steps."""

from collections.abc import Iterable

from graphcore.extract.acts import is_formula, is_question
from graphcore.extract.clauses import Clause, ClauseTimes, with_verbless_facts
from graphcore.extract.linking import EntityLinker
from graphcore.extract.participants import Participants
from graphcore.extract.proper_names import is_tagged_a_person, set_personhood
from graphcore.extract.quotes import attribution, find_quotes, trailing_saying
from graphcore.extract.referents import OUTSIDER, Referents, Voice
from graphcore.extract.salience import Salience
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.spans import whole_spans
from graphcore.extract.stance import Stances
from graphcore.extract.syntax import Syntax
from graphcore.extract.tagger import Tags
from graphcore.extract.tree import Node
from graphcore.model.ids import SELF
from graphcore.model.personal import is_person_or_pet


class TurnAnalysis:
    """A turn's tree and its clauses, with the participants, stance and times of each."""

    def __init__(
        self,
        turn_id: str,
        syntax: Syntax,
        voice: Voice,
        linker: EntityLinker,
        salience: Salience,
        settings: ExtractSettings,
        tags: Tags | None = None,
    ) -> None:
        """A turn that is read only as the question before an answer has no `tags`."""
        self.tree = tree = syntax.tree
        for node, personhood in zip(tree.nodes, tags.people if tags else (), strict=False):
            set_personhood(node, personhood, tree)
        spans = [span for span in tags.spans if not syntax.is_muted(span.words)] if tags else []
        confident = [span for span in spans if span.confidence >= settings.fact_confidence]
        self.fact_spans = whole_spans(confident, tree, syntax.clauses)
        self.turn_id = turn_id
        self.voice = voice
        self.linker = linker
        self.expressions, self.anchors = syntax.expressions, syntax.anchors
        self.clauses = with_verbless_facts(
            syntax.clauses, tree, self.anchors, [one.words for one in self.fact_spans]
        )
        self._by_predicate = {clause.node: clause for clause in self.clauses}
        self.times = ClauseTimes(tree, self.clauses, self.expressions)
        self.referents = Referents(tree, turn_id, voice.speaker, linker, salience, settings)
        self.quotes = find_quotes(tree, self.clauses)
        self.participants = Participants(voice, self.quotes, self.referents, tags.subjects if tags else [])
        self.stances = Stances(voice.speaker, self.participants.subjects, self._attributed)
        in_facts = {index for span in self.fact_spans for index in span.words}
        self.content_clauses = [
            clause for clause in self.clauses if clause.node.index in in_facts or not is_formula(clause)
        ]
        """The clauses that are not set phrases."""
        self._content_clauses = set(self.content_clauses)

        # Resolve mentions in the order said, so that a pronoun sees only what came before it.
        by_predicate = {clause.node: clause for clause in self.content_clauses}
        clause_of = {word: clause for clause in self.clauses for word in clause.words}
        waiting: list[Node] = []
        for node in tree.nodes:
            if node in by_predicate:
                self.participants.others(by_predicate[node])
            is_the_listener = node.rel == "vocative" and not is_tagged_a_person(node)
            if node.upos in ("NOUN", "PROPN") and not (is_the_listener or node.aside):
                waiting.append(node)
            # Resolve a noun only after its clause's predicate, whose subject may be its owner, or before
            # a pronoun that may take it up: "my son, he's away".
            resumes = node.rel == "nsubj" and (pronoun := tree.pronoun(node)) and pronoun.person == 3
            while waiting and (
                resumes or waiting[0] not in clause_of or clause_of[waiting[0]].node.index <= node.index
            ):
                self._notice(waiting[0], clause_of.get(waiting.pop(0)))

    def clauses_among(self, words: Iterable[Node]) -> list[Clause]:
        """The clauses whose predicates are among the words."""
        return [self._by_predicate[word] for word in words if word in self._by_predicate]

    def others_meant_by(self, word: Node) -> list[str]:
        """The people or pets, besides the speaker, that a word means or, if a predicate, has as subjects."""
        subjects = (
            one for clause in self.clauses_among([word]) for one in self.participants.subjects(clause)
        )
        return self.others_among(subjects) or self.others_among(self.referents.mentions.get(word.index, ()))

    def others_among(self, entity_ids: Iterable[str]) -> list[str]:
        """Those of the entities that are people or pets, besides the speaker."""
        entities = filter(None, map(self.linker.get, entity_ids))
        patient = SELF if self.linker.told_of else None
        people = (one.id for one in entities if is_person_or_pet(one) or one.id == patient)
        return [one for one in people if one != self.voice.speaker]

    def asks(self, clause: Clause) -> bool:
        """Whether the clause is asked.

        What a question presupposes is not: "do you know that my dog died?".
        """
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
            top.link == "adverbial" and top.finite and "condition" not in top.marks
        )
        return not granted and clause not in self.quotes and is_question(self.tree, clause.node)

    def _notice(self, noun: Node, clause: Clause | None) -> None:
        """Let a noun that is no participant be an antecedent all the same: "the trouble is my parents"."""
        phrase = None if noun.index in self.referents.mentions else self.referents.phrase(noun)
        if phrase is None or (clause and clause not in self._content_clauses):
            return
        described = phrase.description
        is_notable = described.kind == "person"
        if clause and noun is clause.node:
            # In "Anna is my sister" the sister is no one new.
            subjects = self.participants.subjects(clause) if clause.auxiliaries else ()
            is_definite = (
                described.proper_name or phrase.possessor or (is_notable and not described.indefinite)
            )
            is_notable = bool(is_definite) and not any(map(self.linker.is_person, subjects))
        if is_notable:
            self.referents.salience.notice(
                self.referents.of(noun, self.participants.voice(clause) if clause else self.voice)
            )

    def _attributed(self, clause: Clause) -> tuple[str | None] | None:
        """The source of a quoted clause, of one with "according to", and of one before "…, she said"."""
        if clause in self.quotes:
            return (self.participants.voice(clause).speaker,)
        if word := attribution(clause):
            sources = self.referents.of(word, self.voice)
        else:
            saying = trailing_saying(clause)
            sources = self.participants.subjects(saying) if saying else ()
        return (sources[0],) if sources and not {self.voice.speaker, OUTSIDER} & set(sources) else None
