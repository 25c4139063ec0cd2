"""Resolves nouns, pronouns and the speakers of a turn to the entities that they refer to."""

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.antecedents import OPTIONS, STRANGER, Anaphor, Choice, decide, describe_choice
from graphcore.extract.grammar import Pronoun, grammar_of
from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.people import roles, term_for
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.linking import EntityLinker
from graphcore.extract.noun_phrases import (
    Description,
    NounPhrase,
    is_nonspecific,
    is_person,
    read_noun_phrase,
    stands_for_kin,
)
from graphcore.extract.salience import IN_MIND, NEARBY, Salience, is_individual
from graphcore.extract.settings import ExtractSettings
from graphcore.extract.tagger import Subject
from graphcore.extract.tellers import teller_described
from graphcore.extract.tree import NOMINAL, Node, Tree
from graphcore.model.ids import SELF, derived_id
from graphcore.model.parse import Language, Parse
from graphcore.model.personal import Entity
from graphcore.model.truth import Turn

OUTSIDER = "outsider"
"""Stands for the agent, the clinician or a generic "you". It is never stored as an entity."""
UNNAMED_COMPANION = "companion"
UNTAGGED = Subject(speaker=0.4, person=0.3, other=0.3)
GIVES_GENDER = 0.7
"""From this probability that "she" means "my neighbour", the neighbour is a woman."""
SHORT_REACH = 4
"""In clauses: how far back "it", "lo" or "la" may find someone. They more often mean what was said."""
SPEAKER_OFFSET = -1
"""The offset in the id of a companion's entity, whose name stands before the turn's text."""


class Voice(Struct, frozen=True):
    """Who "I" and "you" are."""

    speaker: str
    addressee: str
    polite: bool = False
    """The third person may be the addressee: "Lei", "su padre"."""


class Referents:
    """Resolves the words of one turn to entity ids, each word once."""

    def __init__(
        self,
        tree: Tree,
        turn_id: str,
        speaker: str,
        linker: EntityLinker,
        salience: Salience,
        settings: ExtractSettings,
    ) -> None:
        self.mentions: dict[int, tuple[str, ...]] = {}
        """The ids that each resolved word refers to, by the word's index."""
        self.phrases: dict[int, NounPhrase] = {}
        self.choices: dict[Node, Choice] = {}
        """What the ranker was asked about each subject."""
        self._tree = tree
        self._turn_id = turn_id
        self.speaker = speaker
        self.linker = linker
        self.salience = salience
        self._settings = settings

    def of(
        self, node: Node, voice: Voice, subjects: tuple[str, ...] = (), *, had: bool = False
    ) -> tuple[str, ...]:
        """The ids that the node refers to, without its conjuncts.

        `subjects` are those of its clause. `had` says that it is the object of "have", and so belongs to
        them.
        """
        if node.index not in self.mentions:
            # Store a placeholder first, as a malformed tree can make a noun its own possessor.
            self.mentions[node.index] = ()
            self.mentions[node.index] = self._resolve(node, voice, subjects, had)
        return self.mentions[node.index]

    def spouse(self, node: Node, of: str) -> None:
        """Link the name of someone whom `of` married, so that a later "my husband" finds him."""
        phrase = self.phrase(node) if node.index not in self.mentions else None
        named = phrase.description if phrase else None
        if phrase and named and named.kind == "person" and named.gender and not named.noun:
            role = roles()["wife" if named.gender == "Fem" else "husband"]
            noun = term_for(role.concept, self._tree.language)
            self.link(phrase, replace(named, noun=noun, sense=role, concept=role.concept, owner_id=of))

    def phrase(self, node: Node) -> NounPhrase | None:
        is_noun = node.upos != "PRON" or stands_for_kin(node, self._tree)
        return read_noun_phrase(node, self._tree, self._settings.lexicon) if is_noun else None

    def owned(self, phrase: NounPhrase, voice: Voice, subjects: tuple[str, ...]) -> Description:
        """The phrase's description, with its owner."""
        description, possessor = phrase.description, phrase.possessor
        if possessor and (pronoun := self._tree.tables.possessive.get(possessor.form)):
            owners = self._possessor(possessor, pronoun, voice)
        elif possessor:
            owners = self.of(possessor, voice)
        elif description.relationship:
            owners = self._unspoken_owner(phrase, voice, subjects)
        else:
            owners = ()
        return replace(description, owner_id=next(iter(owners), None))

    def link(self, phrase: NounPhrase, description: Description) -> tuple[str, ...]:
        new_id = derived_id("entity", self._turn_id, phrase.head.word.start)
        if description.owner_id == OUTSIDER:
            return (OUTSIDER,)
        owner = self.linker.get(description.owner_id) if description.owner_id not in (None, SELF) else None
        is_a_strangers = owner and (owner.generic or owner.kind == "unresolved")
        is_nobodys = description.relationship and description.owner_id is None
        if (is_a_strangers or is_nobodys) and not description.proper_name:
            description = replace(description, generic=description.kind == "person")
        if is_nonspecific(phrase, self._tree):
            description = replace(description, owner_id=None, generic=True)
        found = (self.linker.link(description, new_id, self.salience.in_mind(), self.speaker),)
        self.mentions.update((part.index, found) for part in phrase.parts)
        self.phrases[phrase.head.index] = phrase
        self.salience.nouns[found[0]] = phrase.head
        return found

    def personal(self, pronoun: Pronoun, voice: Voice) -> tuple[str, ...]:
        """The ids that a first- or second-person pronoun refers to."""
        if pronoun.person == 2:
            return (voice.addressee,)
        return (
            (voice.speaker, *self.salience.partners_of(voice.speaker)) if pronoun.plural else (voice.speaker,)
        )

    def ranked(self, anaphor: Anaphor, voice: Voice, tagged: Subject = UNTAGGED) -> str:
        """The id of the individual whom the anaphor means, or one of the ranker's `OPTIONS`."""
        choice = describe_choice(anaphor, self.salience, voice.speaker)
        if anaphor.clause:
            self.choices[anaphor.word] = choice
        meant, probability = decide(choice, tagged)
        if probability <= self._settings.antecedent_confidence:
            return STRANGER
        entity = self.linker.get(meant) if meant not in (*OPTIONS, SELF) else None
        if entity and not entity.gender and anaphor.pronoun.forms and probability >= GIVES_GENDER:
            self.linker.put(replace(entity, gender=anaphor.pronoun.gender))
        return meant

    def thing_or_group(self, anaphor: Anaphor) -> tuple[str, ...]:
        """The thing or group just mentioned that agrees, unless an individual who agrees came after it."""
        found = self.salience.nearest(anaphor.pronoun, anaphor.excluded, NEARBY)
        is_one_person = len(found) == 1 and is_individual(found[0])
        return () if is_one_person else self.salience.chosen(tuple(entity.id for entity in found))

    def stranger(self, anaphor: Anaphor) -> tuple[str, ...]:
        """An entity for someone unknown, which is safer than a guess. The next "she" keeps the same one."""
        word, pronoun = anaphor.word, anaphor.pronoun
        if self.salience.patient_meant_by(pronoun, anaphor.excluded):
            return (SELF,)
        for entity in self.salience.nearest(pronoun, anaphor.excluded):
            if entity.kind == "unresolved" and pronoun.gender in (None, entity.gender):
                return self.salience.chosen((entity.id,))
        name = word.word.text.lower() if pronoun.forms else self._tree.grammar.unknown_subject
        entity_id = derived_id("entity", self._turn_id, word.word.start)
        self.linker.put(Entity(entity_id, name, "unresolved", gender=pronoun.gender, plural=pronoun.plural))
        return (entity_id,)

    def third_person(self, anaphor: Anaphor, voice: Voice) -> tuple[str, ...]:
        """The ids that a spoken third-person pronoun refers to."""
        word, pronoun = anaphor.word, anaphor.pronoun
        is_polite = voice.polite and word.form in self._tree.grammar.polite
        if is_polite and (word.form in self._tree.tables.possessive or not word.word.text.islower()):
            found: tuple[str, ...] = (voice.addressee,)  # A possessive, or "Lei" with its capital.
        else:
            found = self._antecedent(anaphor, voice) or ((voice.addressee,) if is_polite else ())
        self.mentions[word.index] = found or (self.stranger(anaphor) if pronoun.refers_to == "person" else ())
        return self.mentions[word.index]

    def _antecedent(self, anaphor: Anaphor, voice: Voice) -> tuple[str, ...]:
        """The ranker judges the pronouns for one person. Any other means the nearest entity that agrees."""
        pronoun = anaphor.pronoun
        if pronoun.plural or pronoun.refers_to != "person":
            reach = IN_MIND if pronoun.plural else SHORT_REACH
            found = self.salience.nearest(pronoun, anaphor.excluded, reach)
            return self.salience.chosen(tuple(entity.id for entity in found))
        if pronoun.either_number and (group := self.thing_or_group(anaphor)):
            return group
        ranked = self.ranked(anaphor, voice)
        return () if ranked == STRANGER else (ranked,)

    def _resolve(self, node: Node, voice: Voice, subjects: tuple[str, ...], had: bool) -> tuple[str, ...]:
        if pronoun := self._tree.pronoun(node):
            return self._pronoun(node, pronoun, voice, subjects)
        if whole := self._whole(node):
            return self.of(whole, voice, subjects, had=had)
        nominal = node.upos in ("NOUN", "PROPN", "X", "PRON") or (
            node.upos == "ADJ" and node.rel == "obj" and node.head is not None and node.head.upos == "VERB"
        )
        if not nominal or not (phrase := self.phrase(node)):
            return ()
        description = self.owned(phrase, voice, subjects)
        if had and subjects and not phrase.possessor and description.kind in ("person", "animal", "thing"):
            kin = bool(description.sense and description.sense.kin and not description.qualifier)
            owner = subjects[0] if description.kind != "thing" else None
            description = replace(description, owner_id=owner, indefinite=description.indefinite and not kin)
        return self.link(phrase, description)

    def _whole(self, part: Node) -> Node | None:
        """The noun that a partitive refers to: "one of my FRIENDS"."""
        if part.upos == "NOUN" and part.lemma not in self._tree.grammar.vague_nouns:
            return None
        wholes = (child for child in part.kids("nmod") if child.preposition in self._tree.grammar.of)
        return next((whole for whole in wholes if whole.upos in NOMINAL and part.upos != "PROPN"), None)

    def _pronoun(
        self, node: Node, pronoun: Pronoun, voice: Voice, subjects: tuple[str, ...]
    ) -> tuple[str, ...]:
        if pronoun.reflexive:
            return subjects
        if pronoun.person != 3:
            return self.personal(pronoun, voice)
        return self.third_person(Anaphor(node, pronoun, (*subjects, voice.speaker, voice.addressee)), voice)

    def _possessor(self, node: Node, pronoun: Pronoun, voice: Voice) -> tuple[str, ...]:
        if pronoun.person != 3:
            return self.personal(pronoun, voice)
        if node.index not in self.mentions:
            self.third_person(Anaphor(node, pronoun, (voice.speaker, voice.addressee)), voice)
        return self.mentions[node.index]

    def _affected(self, subject: Node, voice: Voice) -> tuple[str, ...]:
        """The person whom the clause affects: "a mia SORELLA è morto il marito", "LE è morto il marito"."""
        siblings = (
            subject.head.kids("obl", "iobj", "obj", "expl") if subject.head and subject.rel == "nsubj" else []
        )
        personal = self._tree.grammar.personal_prepositions
        named = [word for word in siblings if word.preposition in personal and is_person(word, self._tree)]
        datives = [word for word in siblings if (pronoun := self._tree.pronoun(word)) and pronoun.dative]
        return next((self.of(word, voice) for word in named or datives), ())

    def _unspoken_owner(self, phrase: NounPhrase, voice: Voice, subjects: tuple[str, ...]) -> tuple[str, ...]:
        """The owner of a role that has no possessive.

        "Mum" and "the GP" are the speaker's, but in "Luca ha chiamato la moglie" the wife is Luca's.
        """
        sense, grammar = phrase.description.sense, self._tree.grammar
        by_article = (
            grammar.article_as_possessive
            and sense
            and sense.kin
            and phrase.head.form not in grammar.familiar_kin
        )
        if by_article and not phrase.description.indefinite and voice.speaker not in subjects:
            people = tuple(filter(self.linker.is_person, subjects or self._affected(phrase.head, voice)))
            if not phrase.description.plural and (people or voice.speaker != OUTSIDER):
                return people
        return (voice.speaker if voice.speaker != OUTSIDER else voice.addressee,)


def voice_of(turn: Turn, other: Turn | None, linker: EntityLinker, parse: Parse) -> Voice:
    """Who "I" and "you" are in a turn. `other` is the adjacent turn, whose speaker is the "you"."""
    listener = SELF if turn.role == "companion" and not linker.told_of else OUTSIDER
    language = parse.language
    familiar = any(word.feats.get("Person") == "2" and word.upos != "PRON" for word in parse.words)
    is_outsider = turn.role in ("clinician", "unknown")
    polite = is_outsider and bool(grammar_of(language).polite) and not familiar
    return Voice(
        _speaker(turn, linker, language), _speaker(other, linker, language) if other else listener, polite
    )


def _speaker(turn: Turn, linker: EntityLinker, language: Language) -> str:
    if turn.role == "patient":
        if turn.speaker and (named := _described(turn.speaker, language)).gender and named.proper_name:
            linker.describe(SELF, named)
        return SELF
    if turn.role != "companion":
        return OUTSIDER
    if turn.relationship in roles():
        description = teller_described(turn.speaker, turn.relationship, language)
    else:
        description = _described(turn.speaker or UNNAMED_COMPANION, language)
    return linker.link(description, derived_id("entity", turn.id, SPEAKER_OFFSET))


def _described(label: str, language: Language) -> Description:
    """Describe a speaker by their label in a transcript, which is a name or a role: "Anna", "Daughter"."""
    role = noun_sense(label, label, language)
    if role and role.relationship:
        return Description("person", label.lower(), role, role.concept, owner_id=SELF, gender=role.gender)
    name = name_sense(label, language)
    return Description("person", proper_name=label, gender=name.gender if name else None)
