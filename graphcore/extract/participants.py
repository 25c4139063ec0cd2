"""Finds each clause's subjects and other participants, restoring null subjects and spreading conjunctions."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.arguments import (
    conjuncts,
    other_words,
    relative_word,
    subject_word,
)
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame, Pronoun
from graphcore.extract.identity import identified
from graphcore.extract.noun_phrases import is_person
from graphcore.extract.null_subjects import (
    Agreement,
    agreement_of,
    is_impersonal,
    is_request,
)
from graphcore.extract.predicates import event_named_by
from graphcore.extract.referents import OUTSIDER, Referents, Voice
from graphcore.extract.salience import THING_REACH, Scene
from graphcore.extract.tagger import Subject
from graphcore.extract.tree import Node

Ids = tuple[str, ...]

_OBJECT_CONTROL: tuple[Frame, ...] = (
    "cause",
    "direct",
    "perceive",
    "hearsay",
    "say",
    "accuse",
    "wish",
    "like",
    "wonder",
    "fail",
    "must",
    "plan",
)
SURE = 0.85
"""From this probability the tagger overrules the tree on whether a clause is about the speaker."""
_UNTAGGED = Subject(speaker=0.4, person=0.3, other=0.3)
_ANYONE = Pronoun(frozenset(), 3)


class Other(Struct, frozen=True):
    """A participant that is not a subject."""

    entity_id: str
    node: Node
    direct: bool


class Participants:
    """Resolves participants on demand.

    Ask in the order said, so that a pronoun sees only what preceded it.
    """

    def __init__(
        self,
        voice: Voice,
        quotes: dict[Clause, Clause | None],
        referents: Referents,
        tagged: Sequence[Subject],
    ) -> None:
        """`tagged` has the tagger's subject for each word, or is empty."""
        self._tagged = tagged
        self._voice = voice
        self._quotes = quotes
        self._referents = referents
        self._linker, self._salience = referents.linker, referents.salience
        self._subjects: dict[Clause, Ids] = {}
        self._others: dict[Clause, list[Other]] = {}
        self._scenes: dict[Clause, Scene] = {}
        self._voices: dict[Clause, Voice] = {}

    def subjects(self, clause: Clause) -> Ids:
        if clause not in self._subjects:
            # Store a placeholder first: a quoted clause and its verb of saying can depend on each other.
            self._subjects[clause] = ()
            self._scenes[clause] = Scene(())
            self._subjects[clause] = tuple(
                dict.fromkeys(self._corrected(clause, self._find_subjects(clause)))
            )
            self._scenes[clause] = self._salience.enter(self._subjects[clause])
        return self._subjects[clause]

    def others(self, clause: Clause) -> list[Other]:
        """The participants that are not subjects, direct objects first."""
        if clause not in self._others:
            self._others[clause] = []
            self._others[clause] = sorted(self._find_others(clause), key=lambda other: not other.direct)
        return self._others[clause]

    def voice(self, clause: Clause) -> Voice:
        """Who "I" and "you" are in this clause. Inside a quotation they differ from the turn's."""
        if clause not in self._voices:
            self._voices[clause] = self._voice
            self._voices[clause] = self._find_voice(clause)
        return self._voices[clause]

    def _find_voice(self, clause: Clause) -> Voice:
        if clause in self._quotes:
            quoter = self._quotes[clause]
            last = (one for one in self._salience.last_subjects() if one != self._voice.speaker)
            speaker = next(iter(self.subjects(quoter) if quoter else last), OUTSIDER)
            return Voice(speaker, self._addressee(quoter, speaker))
        if clause.parent is None or clause.parent in self._quotes:
            return self._voice
        voice = self.voice(clause.parent)
        if clause.governing == "say" and clause.finite and not clause.node.kids("mark"):
            # "He said you're useless": the quotation marks are often left out.
            speaker = next(iter(self.subjects(clause.parent)), OUTSIDER)
            if speaker not in (voice.speaker, voice.addressee):
                return replace(voice, addressee=self._addressee(clause.parent, speaker))
        return voice

    def _addressee(self, saying: Clause | None, speaker: str) -> str:
        listeners = (other.entity_id for other in (self.others(saying) if saying else ()))
        default = self._voice.speaker if speaker != self._voice.speaker else OUTSIDER
        return next(filter(self._linker.is_person, listeners), default)

    def _likely_subject(self, clause: Clause) -> Subject:
        return self._tagged[clause.node.index] if self._tagged else _UNTAGGED

    def _corrected(self, clause: Clause, found: Ids) -> Ids:
        """Overrule a subject that the tagger is sure is wrong. Hesitant speech often gives a wrong tree."""
        likely, speaker, word = self._likely_subject(clause), self._voice.speaker, subject_word(clause)
        is_spoken = word is not None and (word.upos == "PRON" or is_person(word, clause.tree))
        if clause in self._quotes or (is_spoken and found) or not (clause.finite or clause.link == "main"):
            return found
        if likely.speaker >= SURE and speaker not in found:
            return (speaker,)
        agreement = agreement_of(clause)
        is_first_person = agreement and agreement.sure and agreement.person == 1
        if likely.person >= SURE and not (
            is_first_person or any(one != speaker and self._linker.is_person(one) for one in found)
        ):
            return self._someone_else(clause) or found
        return found

    def _find_subjects(self, clause: Clause) -> Ids:
        voice, agreement, word = self.voice(clause), agreement_of(clause), subject_word(clause)
        if word and self._is_rather_object(word, clause):
            word.attach(clause.node, "obj")
            word = None
        if word is None:
            return self._taken_from_above(clause, agreement) or self._restored(clause, agreement)
        if word is relative_word(clause):
            return self._antecedent(clause)
        if same := identified(clause, word, voice, self._referents):
            return same
        pronoun = clause.tree.pronoun(word)
        if pronoun and pronoun.refers_to == "thing" and is_impersonal(clause):
            return ()
        if pronoun and pronoun.person == 1 and pronoun.plural:
            return self._we(clause)
        found = tuple(one for noun in conjuncts(word) for one in self._referents.of(noun, voice))
        with_speaker = agreement and agreement.person == 1 and agreement.plural
        return (voice.speaker, *found) if with_speaker else found

    def _is_rather_object(self, word: Node, clause: Clause) -> bool:
        """Whether a thing after the verb, parsed as its subject, is really its object.

        It is if a person was the last subject: "Vino Luis. Arregló la puerta".
        """
        verb, tree = clause.node, clause.tree
        grammar = tree.grammar
        if (
            not grammar.postverbal_subjects
            or word.index < verb.index
            or word.upos == "PRON"
            or is_person(word, tree)
        ):
            return False
        if clause.copular or clause.passive or verb.kids("obj", "iobj", "expl", "xcomp", "ccomp"):
            return False
        if clause.among(grammar.intransitive | grammar.impersonal | grammar.experiencer | grammar.happening):
            return False
        doers = self._salience.last_subjects()
        agreement = agreement_of(clause)
        takes_be = any(aux.lemma in grammar.copulas for aux in clause.auxiliaries)
        return (
            len(doers) == 1
            and self.voice(clause).speaker not in doers
            and not takes_be
            and not (agreement and agreement.plural)
        )

    def _taken_from_above(self, clause: Clause, agreement: Agreement | None) -> Ids:
        """The subjects that a clause with none of its own takes from its parent, if any."""
        parent = clause.parent
        if (
            parent is None
            or (clause in self._quotes) != (parent in self._quotes)
            or (clause.node.kids("expl") and is_impersonal(clause))
        ):
            return ()
        if clause.link == "relative":
            word = relative_word(clause)
            is_subject = word and agreement and agreement.person == 3 and word.rel == "mark"
            return (
                self._antecedent(clause)
                if is_subject or not (clause.finite or clause.node.kids("mark"))
                else ()
            )
        if clause.link == "complement" and not clause.finite:
            return self._controllers(clause, parent)
        if clause.link == "adverbial" and clause.finite:
            # "Quando è tornato, Marco ha urlato": with no antecedent, the subject is named next.
            ahead = clause.node.index < parent.node.index and subject_word(parent)
            if not ahead or self._salience.antecedent(_ANYONE, ()):
                return ()
        elif clause.link == "complement":
            return ()
        return self.subjects(parent) if self._may_share(clause, parent, agreement) else ()

    def _controllers(self, clause: Clause, parent: Clause) -> Ids:
        """The subjects of an infinitive: "she made ME cry", "I want to go", "MI piace cucinare"."""
        grammar = clause.tree.grammar
        by_object = clause.governing in _OBJECT_CONTROL and not (
            clause.governing == "say" and (clause.perfect or clause.copular)
        )
        if by_object or parent.among(grammar.experiencer) or not self.subjects(parent):
            objects = tuple(
                other.entity_id
                for other in self.others(parent)
                if other.node.head is parent.node
                and other.node.preposition in (None, *grammar.personal_prepositions)
                and (self._linker.is_person(other.entity_id) or other.entity_id == OUTSIDER)
            )
            climbs = (
                grammar.clitic_climbing
                and clause.governing in ("wish", "must", "plan", "fail")
                and self.subjects(parent)
            )
            if objects and not climbs:
                return objects
            if clause.governing in ("cause", "perceive", "hearsay") or (
                parent.node.kids("obj") and by_object and not climbs and clause.node.head is parent.node
            ):
                return ()
        return self.subjects(parent)

    def _may_share(self, clause: Clause, parent: Clause, agreement: Agreement | None) -> bool:
        """Whether a clause with no subject of its own can have the one before it."""
        if agreement is None or clause.finite is parent.finite:
            return True
        subjects, above = self.subjects(parent), agreement_of(parent)
        people = any(map(self._linker.is_person, subjects))
        if not clause.tree.grammar.verbs_mark_person:
            return (clause.link == "conjunct" and bool(parent.finite)) or (
                people and not is_impersonal(clause)
            )
        if above is None or above.plural != agreement.plural:
            return False
        voice = self.voice(clause)
        if not agreement.sure:
            likely = self._likely_subject(clause)
            return people and (voice.speaker in subjects) == (likely.speaker >= likely.person)
        if agreement.person != 3:
            return (voice.speaker if agreement.person == 1 else voice.addressee) in subjects
        third = voice.speaker not in subjects and voice.addressee not in subjects
        return third and (people or not self._salience.last_subjects()) and not is_impersonal(clause)

    def _restored(self, clause: Clause, agreement: Agreement | None) -> Ids:
        """Restore a null subject from the verb's ending or, if that is ambiguous, as the tagger judges."""
        voice, likely = self.voice(clause), self._likely_subject(clause)
        if is_request(clause):
            return (voice.addressee,)
        if agreement and agreement.sure and clause.tree.grammar.null_subjects:
            if agreement.person == 1:
                return self._we(clause) if agreement.plural else (voice.speaker,)
            if agreement.person == 2:
                return (voice.addressee,)
            is_nobodys = is_impersonal(clause) and likely.person <= likely.other
            return () if is_nobodys else self._third_person(clause, agreement)
        if likely.other >= SURE:
            return ()
        if likely.person > likely.speaker:
            return self._someone_else(clause)
        return (voice.speaker if voice.speaker != OUTSIDER else voice.addressee,)

    def _someone_else(self, clause: Clause) -> Ids:
        """The person who was last spoken of, other than the speaker and the listener."""
        voice = self.voice(clause)
        return self._salience.antecedent(_ANYONE, (voice.speaker, voice.addressee), things=0)

    def _third_person(self, clause: Clause, agreement: Agreement) -> Ids:
        """The antecedent of a third-person null subject, or an unresolved entity if it has none."""
        voice = self.voice(clause)
        gender = None if agreement.plural else agreement.gender
        pronoun = Pronoun(frozenset(), 3, agreement.plural, gender=gender, refers_to="either")
        likely = self._likely_subject(clause)
        things = int(likely.other >= likely.person)
        # "Mi hanno licenziato" is as a rule impersonal: only people just spoken of are meant instead.
        reach = THING_REACH if agreement.plural else None
        if found := self._salience.antecedent(
            pronoun, (voice.speaker, voice.addressee), things=things, reach=reach
        ):
            return found
        if voice.polite and not agreement.plural:
            return (voice.addressee,)
        # "È stato lungo" has nobody in particular for a subject.
        if agreement.plural or (clause.copular and gender != "Fem"):
            return ()
        return self._referents.unresolved(
            clause.finite or clause.node, clause.tree.grammar.unknown_subject, pronoun
        )

    def _we(self, clause: Clause) -> Ids:
        """The speaker, and those whom they were just said to be with, unless the clause names the company."""
        speaker, company = self.voice(clause).speaker, clause.tree.grammar.company_prepositions
        if any(word.preposition in company for word in clause.node.kids("obl")):
            return (speaker,)
        return (speaker, *self._salience.partners_of(speaker))

    def _antecedent(self, clause: Clause) -> Ids:
        """The entities of the noun that a relative clause describes."""
        noun, parent = clause.node.head, clause.parent
        if noun is None or parent is None:
            return ()
        subjects = self.subjects(parent)
        if noun is parent.node and not noun.preposition:
            return subjects if parent.copular else ()
        return self._referents.of(noun, self.voice(parent), subjects if noun.rel != "nsubj" else ())

    def _find_others(self, clause: Clause) -> Iterator[Other]:
        subjects, voice, relative = self.subjects(clause), self.voice(clause), relative_word(clause)
        had = clause.among(clause.tree.grammar.having)
        married = len(subjects) == 1 and _tells_of_marrying(clause)
        seen: set[str] = set()
        for word, direct in other_words(clause):
            if married and (direct or word.preposition in clause.tree.grammar.company_prepositions):
                self._referents.spouse(word, subjects[0])
            pronoun = clause.tree.pronoun(word)
            if pronoun and pronoun.person == 1 and voice.speaker in subjects and pronoun.clitic:
                continue
            found = (
                self._antecedent(clause)
                if word is relative
                else self._referents.of(word, voice, subjects, had=had and direct)
            )
            for entity_id in found:
                if entity_id not in seen and (entity_id not in subjects or (pronoun and pronoun.reflexive)):
                    seen.add(entity_id)
                    self._scenes[clause].others.append(entity_id)
                    yield Other(entity_id, word, direct)
        if clause.link == "relative" and clause.finite and clause.node.head:
            for entity_id in self._antecedent(clause):
                if entity_id not in seen and entity_id not in subjects:
                    yield Other(entity_id, clause.node.head, not clause.node.kids("obj"))


def _tells_of_marrying(clause: Clause) -> bool:
    plain = (
        clause.tense == "past"
        and clause.link == "main"
        and not (clause.operators or clause.cues & {"negation", "almost", "condition"})
    )
    indicative = clause.finite is not None and clause.finite.feat("Mood") in ("Ind", None)
    return plain and indicative and event_named_by(clause.node, clause.tree) == "wedding"
