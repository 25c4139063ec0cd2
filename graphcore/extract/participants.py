"""Finds each clause's subjects and other participants, restoring null subjects and spreading conjunctions."""

from collections.abc import Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.antecedents import NOBODY, SPEAKER, STRANGER, Anaphor
from graphcore.extract.arguments import (
    conjuncts,
    other_words,
    relative_word,
    subject_word,
)
from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame, Pronoun
from graphcore.extract.identity import identified
from graphcore.extract.noun_phrases import is_person, is_unknown_noun
from graphcore.extract.null_subjects import (
    Agreement,
    agreement_of,
    has_a_doer,
    is_impersonal,
    is_request,
)
from graphcore.extract.predicates import event_named_by
from graphcore.extract.proper_names import set_personhood
from graphcore.extract.referents import OUTSIDER, UNTAGGED, Referents, Voice
from graphcore.extract.salience import Salience, Scene
from graphcore.extract.tagger import Subject
from graphcore.extract.tree import Node
from graphcore.model.ids import SELF

Ids = tuple[str, ...]

_OBJECT_CONTROL: tuple[Frame, ...] = (
    "cause",
    "direct",
    "perceive",
    "hearsay",
    "say",
    "accuse",
    "like",
    "wonder",
)
"""After these frames the object is the subject of an infinitive: "told ME to go"."""
_OBJECT_CONTROL_UNLESS_CLIMBING: tuple[Frame, ...] = ("wish", "must", "plan", "fail")
"""It is in "I want HIM to go", and not in "LO voglio vedere"."""
SURE = 0.7
"""From this probability the tagger overrules the tree on whether a clause is about the speaker."""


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
            self._subjects[clause] = tuple(dict.fromkeys(self._find_subjects(clause)))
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

    def plausibility(self, clause: Clause) -> float:
        """The tagger's probability for the kind of subject that the clause has been given."""
        likely, subjects = self._likely_subject(clause), self.subjects(clause)
        if self._voice.speaker in subjects:
            return likely.speaker
        return likely.person if any(map(self._linker.is_person, subjects)) else likely.other

    def _likely_subject(self, clause: Clause) -> Subject:
        return self._tagged[clause.node.index] if self._tagged else UNTAGGED

    def _find_subjects(self, clause: Clause) -> Ids:
        """The subjects by the tree, unless the tagger is sure of another kind: speech is often misparsed."""
        word, likely, speaker = subject_word(clause), self._likely_subject(clause), self._voice.speaker
        if word is None and (same := self._told_of_before(clause)):
            return same
        if word and likely.person >= SURE and is_unknown_noun(word, clause.tree):
            set_personhood(word, likely.person, clause.tree)
        found = self._spoken(clause, word) if word else self._unspoken(clause)
        is_someone = any(map(self._linker.is_person, found))
        is_pronoun = word and word.upos == "PRON" and (is_someone or not clause.tree.grammar.null_subjects)
        is_plain = is_pronoun or (
            word and (clause.governing or (is_someone and is_person(word, clause.tree)))
        )
        # The tagger judges a whole fact at once, and so says nothing of the clauses inside it.
        is_inside = clause.link != "main" and clause.parent and self._likely_subject(clause.parent) == likely
        if (
            is_plain
            or is_inside
            or (found and clause.governing and not clause.finite)
            or clause in self._quotes
        ):
            return found
        agreement = agreement_of(clause)
        # In "mi hanno licenziato" the ending and the pronoun both say that the speaker only underwent it.
        is_object = any(
            (one := clause.tree.pronoun(kid)) and one.person == 1 for kid in clause.node.kids("obj")
        )
        is_done_by_others = is_object and agreement and agreement.person == 3 and agreement.plural
        # The tagger learnt from people who speak of themselves, not from those who tell another's story.
        is_patients_story = self._linker.told_of is not None and SELF in found
        if likely.speaker >= SURE and speaker not in found and not (is_done_by_others or is_patients_story):
            return (speaker,)
        is_first_person = agreement and agreement.sure and agreement.person == 1
        if likely.person >= SURE and not is_first_person and (speaker in found or not is_someone):
            ranked = tuple(one for one in self._ranked(clause) if one != speaker)
            is_known = any(one.kind != "unresolved" for one in filter(None, map(self._linker.get, ranked)))
            return ranked if is_known or not found else found
        return found

    def _told_of_before(self, clause: Clause) -> Ids:
        """The person whose story a sentence with no subject goes on with: "Dad was a miner. Worked nights".

        Not if its verb marks the person, or if it tells of the speaker's own things or feelings.
        """
        agreement = agreement_of(clause)
        goes_on = clause.node.sentence and clause.parent is None and clause.tense == "past"
        if not goes_on or (agreement and agreement.sure) or clause.among(clause.tree.grammar.stative):
            return ()
        is_own = any(word.feat("Person") == "1" for word in clause.words if word.upos in ("PRON", "DET"))
        last = self._salience.last_subjects()
        return () if is_own or self._voice.speaker in last else last

    def _spoken(self, clause: Clause, word: Node) -> Ids:
        voice, agreement = self.voice(clause), agreement_of(clause)
        if word is relative_word(clause):
            return self._antecedent(clause)
        if same := identified(clause, word, voice, self._referents):
            return same
        pronoun = clause.tree.pronoun(word)
        if pronoun and pronoun.refers_to == "thing" and is_impersonal(clause):
            return ()
        if pronoun and pronoun.person == 1 and pronoun.plural:
            return self._we(clause)
        if pronoun and pronoun.person == 3 and not (pronoun.reflexive or word.kids("conj")):
            return self._referents.third_person(self._anaphor(word, pronoun, clause), voice)
        found = tuple(one for noun in conjuncts(word, clause.tree) for one in self._referents.of(noun, voice))
        with_speaker = agreement and agreement.person == 1 and agreement.plural
        return (voice.speaker, *found) if with_speaker else found

    def _unspoken(self, clause: Clause) -> Ids:
        """Take the subjects from the clause above, from the verb's ending, or as the ranker judges."""
        voice, agreement, parent = self.voice(clause), agreement_of(clause), clause.parent
        likely = self._likely_subject(clause)
        if parent and clause.link == "complement" and not clause.finite:
            return self._controllers(clause, parent)
        if clause.link == "relative" and (agreement is None or agreement.person == 3):
            return self._antecedent(clause)
        if parent and clause.link != "main" and clause.finite in (None, parent.finite):
            return self.subjects(parent)
        if is_request(clause) and likely.speaker < SURE:
            return (voice.addressee,)
        marked = agreement if agreement and agreement.sure and clause.tree.grammar.null_subjects else None
        if marked and marked.person == 2:
            return (voice.addressee,)
        if marked and marked.person == 1:
            return self._we(clause) if marked.plural else (voice.speaker,)
        if parent and clause.link == "conjunct" and not clause.tree.grammar.null_subjects:
            return self.subjects(parent)
        is_nobodys = agreement and agreement.sure and likely.other >= likely.person and is_impersonal(clause)
        return () if is_nobodys else self._ranked(clause)

    def _controllers(self, clause: Clause, parent: Clause) -> Ids:
        """The subjects of an infinitive: "she made ME cry", "I want to go", "MI piace cucinare"."""
        grammar, subjects = clause.tree.grammar, self.subjects(parent)
        by_object = clause.governing in _OBJECT_CONTROL or (
            clause.governing in _OBJECT_CONTROL_UNLESS_CLIMBING and not grammar.clitic_climbing
        )
        if subjects and not (by_object or parent.among(grammar.experiencer)):
            return subjects
        objects = tuple(
            other.entity_id
            for other in self.others(parent)
            if other.node.head is parent.node
            and other.node.preposition in (None, *grammar.personal_prepositions)
            and (self._linker.is_person(other.entity_id) or other.entity_id == OUTSIDER)
        )
        return objects or (() if clause.governing in ("cause", "perceive") else subjects)

    def _ranked(self, clause: Clause) -> Ids:
        """Someone whom the clause names ahead of its verb, or else the antecedent of its null subject."""
        voice, likely, tree = self.voice(clause), self._likely_subject(clause), clause.tree
        if likely.person >= SURE:
            nouns = (
                word for word in clause.words if word.index <= clause.node.index and not word.preposition
            )
            if named := next((word for word in nouns if word.upos != "PRON" and is_person(word, tree)), None):
                return self._referents.of(named, voice)
        agreement = agreement_of(clause) or Agreement(3)
        gender = None if agreement.plural else agreement.gender
        pronoun = Pronoun(frozenset(), 3, agreement.plural, gender=gender, refers_to="either")
        anaphor = self._anaphor(clause.finite or clause.node, pronoun, clause)
        if agreement.plural:
            # "Mi hanno licenziato" is as a rule impersonal: only a group just spoken of is meant instead.
            return self._referents.thing_or_group(anaphor)
        ranked = self._referents.ranked(anaphor, voice, likely)
        if ranked == SPEAKER and self._linker.told_of and not _is_tellers_own(clause, voice, self._salience):
            return (SELF,)
        if ranked == SPEAKER:
            return (voice.speaker if voice.speaker != OUTSIDER else voice.addressee,)
        if ranked not in (NOBODY, STRANGER):
            return (ranked,)
        if voice.polite:
            return (voice.addressee,)
        things = self._referents.thing_or_group(anaphor) if ranked == NOBODY and clause.finite else ()
        is_someone = ranked == STRANGER or (has_a_doer(clause) and not things)
        return self._referents.stranger(anaphor) if is_someone else things

    def _anaphor(self, word: Node, pronoun: Pronoun, clause: Clause) -> Anaphor:
        """A later main clause may name the subject: "When he came, Tom shouted"."""
        voice, parent = self.voice(clause), clause.parent
        named = subject_word(parent) if parent and clause.link == "adverbial" else None
        is_known = parent in self._subjects or (named and named.upos != "PRON")
        above = self.subjects(parent) if parent and is_known else ()
        return Anaphor(word, pronoun, (voice.speaker, voice.addressee), clause, above)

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
        if noun is parent.node and subjects and not noun.preposition:
            return subjects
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


def _is_tellers_own(clause: Clause, voice: Voice, salience: Salience) -> bool:
    """Whether an unspoken subject in another's story is the teller, who was the last one or says "myself"."""
    pronouns = filter(None, map(clause.tree.pronoun, clause.node.kids("expl", "expl:pv")))
    return voice.speaker in salience.last_subjects() or any(one.person == 1 for one in pronouns)
