"""Each clause's subjects and other participants: null subjects restored, conjunctions spread."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame, Pronoun
from graphcore.extract.identity import identified
from graphcore.extract.linking import Cast
from graphcore.extract.null_subjects import Agreement, agreement_of, is_impersonal, is_request
from graphcore.extract.referents import OUTSIDER, Referents, Voice
from graphcore.extract.salience import Salience, Scene
from graphcore.extract.tree import NOMINAL, Node, Tree
from graphcore.model.personal import Gender

_OBJECT_CONTROL: tuple[Frame, ...] = (
    "cause",
    "direct",
    "perceive",
    "hearsay",
    "say",
    "wish",
    "like",
    "wonder",
)


@dataclass(frozen=True)
class Other:
    entity_id: str
    node: Node
    direct: bool


class Participants:
    def __init__(
        self,
        tree: Tree,
        voice: Voice,
        quotes: dict[Clause, Clause | None],
        skipped: set[int],
        cast: Cast,
        salience: Salience,
        referents: Referents,
    ) -> None:
        """`skipped` holds the words that are no participants: times and set phrases."""
        self._tree = tree
        self._voice = voice
        self._quotes = quotes
        self._skipped = skipped
        self._cast = cast
        self._salience = salience
        self._referents = referents
        self._subjects: dict[Clause, tuple[str, ...]] = {}
        self._others: dict[Clause, list[Other]] = {}
        self._scenes: dict[Clause, Scene] = {}
        self._voices: dict[Clause, Voice] = {}

    def subjects(self, clause: Clause) -> tuple[str, ...]:
        if clause not in self._subjects:
            # Marked first: a quoted clause and its verb of saying can each wait on the other.
            self._subjects[clause] = ()
            self._subjects[clause] = tuple(dict.fromkeys(self._find_subjects(clause)))
            self._scenes[clause] = self._salience.enter(self._subjects[clause])
        return self._subjects[clause]

    def others(self, clause: Clause) -> list[Other]:
        """Direct objects first."""
        if clause not in self._others:
            self._others[clause] = []
            self._others[clause] = sorted(self._find_others(clause), key=lambda other: not other.direct)
        return self._others[clause]

    def voice(self, clause: Clause) -> Voice:
        if clause not in self._voices:
            self._voices[clause] = self._voice
            self._voices[clause] = self._find_voice(clause)
        return self._voices[clause]

    def _find_voice(self, clause: Clause) -> Voice:
        if clause in self._quotes:
            quoter = self._quotes[clause]
            speakers = self.subjects(quoter) if quoter else self._salience.last_subjects()
            speaker = (
                next(iter(speakers), OUTSIDER) if quoter or speakers != (self._voice.speaker,) else OUTSIDER
            )
            return Voice(speaker, self._addressee(quoter, speaker))
        if clause.parent is None or clause.parent in self._quotes:
            return self._voice
        voice = self.voice(clause.parent)
        if clause.governing == "say" and clause.finite:
            speaker = next(iter(self.subjects(clause.parent)), OUTSIDER)
            if speaker not in (voice.speaker, voice.addressee) and not clause.node.kids("mark"):
                return replace(voice, addressee=self._addressee(clause.parent, speaker))
        return voice

    def _addressee(self, saying: Clause | None, speaker: str) -> str:
        told = (other.entity_id for other in (self.others(saying) if saying else ()))
        default = self._voice.speaker if speaker != self._voice.speaker else OUTSIDER
        return next(filter(self._cast.is_person, told), default)

    def _find_subjects(self, clause: Clause) -> tuple[str, ...]:
        voice = self.voice(clause)
        agreement = agreement_of(clause)
        overt = self._subject_node(clause, agreement)
        if overt is None:
            return self._controlled(clause, agreement) or self._restored(clause, agreement, voice)
        if overt.form in self._tree.grammar.relatives and clause.link == "relative":
            return self._antecedent(clause)
        if same := identified(clause, overt, voice, self._cast, self._referents):
            return same
        pronoun = self._tree.pronoun(overt)
        if pronoun and pronoun.refers_to == "thing" and is_impersonal(clause):
            return ()
        if pronoun and pronoun.person == 1 and pronoun.plural:
            return self._we(clause, voice)
        found = tuple(one for node in self._conjuncts(overt) for one in self._referents.of(node, voice))
        joins_speaker = agreement and agreement.person == 1 and agreement.plural
        return (voice.speaker, *found) if joins_speaker and self._tree.grammar.null_subjects else found

    def _subject_node(self, clause: Clause, agreement: Agreement | None) -> Node | None:
        """A noun cannot be the subject of "ho visto", whatever the parser took it for."""
        nodes = [node for node in clause.node.kids("nsubj") if node.index not in self._skipped]
        nodes = [node for node in nodes if not ((pronoun := self._tree.pronoun(node)) and pronoun.clitic)]
        pronouns = [node for node in nodes if self._tree.pronoun(node)]
        if self._tree.grammar.null_subjects and agreement and agreement.sure and not agreement.plural:
            if agreement.person != 3:
                return next(iter(pronouns), None)
        return next(reversed(pronouns or nodes), None)

    def _controlled(self, clause: Clause, agreement: Agreement | None) -> tuple[str, ...]:
        """The subjects that it takes from the clause above, if it may."""
        parent = clause.parent
        if parent is None or (clause in self._quotes) != (parent in self._quotes):
            return ()
        if clause.link == "relative":
            bare = not (clause.finite or clause.node.kids("mark"))
            third = agreement and agreement.person == 3 and self._relative_word(clause)
            return (
                self._antecedent(clause) if bare or (third and not self._relative_is_object(clause)) else ()
            )
        if clause.link == "complement" and not clause.finite:
            by_object = clause.governing in _OBJECT_CONTROL and not (
                clause.governing == "say" and clause.perfect
            )
            if by_object or parent.among(self._tree.grammar.experiencer) or not self.subjects(parent):
                people = [other for other in self.others(parent) if self._cast.is_person(other.entity_id)]
                objects = [other for other in people if other.direct or other.node.rel == "iobj"]
                if objects and (clause.governing not in ("wish", "like") or objects[0].node.rel != "expl"):
                    return tuple(other.entity_id for other in objects)
            return self.subjects(parent)
        if clause.link in ("conjunct", "main") or not clause.finite:
            return self.subjects(parent) if self._may_share(clause, parent, agreement) else ()
        fronted = (
            clause.link == "adverbial" and clause.node.index < parent.node.index and parent.node.kids("nsubj")
        )
        alone = not self._salience.antecedent(Pronoun(frozenset(), 3), ())
        return (
            self.subjects(parent) if fronted and alone and self._may_share(clause, parent, agreement) else ()
        )

    def _may_share(self, clause: Clause, parent: Clause, agreement: Agreement | None) -> bool:
        subjects = self.subjects(parent)
        if not clause.finite or clause.finite is parent.finite or agreement is None:
            return True
        if not self._tree.grammar.null_subjects:
            return clause.link == "conjunct" or any(map(self._cast.is_person, subjects))
        above = agreement_of(parent)
        if (
            above is None
            or above.plural != agreement.plural
            or agreement.sure
            and above.sure
            and above.person != agreement.person
        ):
            return False
        voice = self.voice(clause)
        if agreement.sure:
            own = {1: voice.speaker, 2: voice.addressee}.get(agreement.person)
            if own or not subjects:
                return own in subjects
            animate = any(map(self._cast.is_person, subjects)) or not self._salience.last_subjects()
            return voice.speaker not in subjects and animate and not is_impersonal(clause)
        return any(map(self._cast.is_person, subjects)) and not self._has_speaker_as_object(clause, subjects)

    def _has_speaker_as_object(self, clause: Clause, subjects: tuple[str, ...]) -> bool:
        pronouns = (self._tree.pronoun(node) for node in clause.node.kids("obj", "iobj"))
        mine = any(pronoun and pronoun.person == 1 and not pronoun.reflexive for pronoun in pronouns)
        return mine and self.voice(clause).speaker in subjects

    def _restored(self, clause: Clause, agreement: Agreement | None, voice: Voice) -> tuple[str, ...]:
        """The null subject restorer: from the verb's ending, or for a diary's "Slept badly" from the talk."""
        if is_request(clause):
            return (voice.addressee,)
        if (
            clause.link != "main"
            and not clause.finite
            or is_impersonal(clause)
            or clause.node.kids("nsubj")
            and not agreement
        ):
            return ()
        last = self._salience.last_subjects()
        towards_speaker = self._has_speaker_as_object(clause, (voice.speaker,))
        if agreement is None or not agreement.sure:
            carried = last and voice.speaker not in last and self._carries_over(clause, agreement)
            if not (carried or towards_speaker):
                return (voice.speaker,) if voice.speaker != OUTSIDER else (voice.addressee,)
            if carried:
                return last
        elif agreement.person == 1:
            return self._we(clause, voice) if agreement.plural else (voice.speaker,)
        elif agreement.person == 2:
            return (voice.addressee,)
        return self._third_person(clause, agreement, voice, fallback=not towards_speaker)

    def _carries_over(self, clause: Clause, agreement: Agreement | None) -> bool:
        """Whether a subject that could be "I" is rather the person just spoken of."""
        if clause.among(self._tree.grammar.feelings) or clause.frame in (
            "think",
            "know",
            "fear",
            "wish",
            "wonder",
        ):
            return False
        if any(
            word.feat("Person") == "3" and word.rel in ("obj", "iobj")
            for word in clause.node.children
            if word.upos == "PRON"
        ):
            return False
        mine = any(
            (pronoun := self._tree.tables.possessive.get(word.form)) and pronoun.person == 1
            for word in clause.words
        )
        return (
            not mine
            and bool(clause.finite or clause.tense)
            and (not agreement or agreement.person == 3 or clause.link == "main")
        )

    def _third_person(
        self, clause: Clause, agreement: Agreement | None, voice: Voice, fallback: bool
    ) -> tuple[str, ...]:
        plural = bool(agreement and agreement.plural)
        gender: Gender | None = agreement.gender if agreement and not plural else None
        pronoun = Pronoun(frozenset(), 3, plural, gender=gender, refers_to="either")
        excluded = (voice.speaker, voice.addressee)
        if found := self._salience.antecedent(pronoun, excluded, things=1 if fallback else 0):
            return found
        if agreement and not agreement.sure:
            return (voice.speaker,)
        if plural or (clause.copular and gender != "Fem"):
            return ()
        return self._referents.unresolved(
            clause.finite or clause.node, self._tree.grammar.unknown_subject, pronoun
        )

    def _we(self, clause: Clause, voice: Voice) -> tuple[str, ...]:
        company = self._tree.grammar.company_prepositions
        if any(node.preposition in company for node in clause.node.kids("obl")):
            return (voice.speaker,)
        return (voice.speaker, *self._salience.partners_of(voice.speaker))

    def _relative_word(self, clause: Clause) -> Node | None:
        return next(
            (word for word in clause.node.children if word.form in self._tree.grammar.relatives), None
        )

    def _relative_is_object(self, clause: Clause) -> bool:
        word = self._relative_word(clause)
        return bool(
            word
            and (word.preposition or word.rel in ("obl", "advmod", "obj") and not clause.node.kids("obj")[1:])
        )

    def _antecedent(self, clause: Clause) -> tuple[str, ...]:
        noun, parent = clause.node.head, clause.parent
        if noun is None or parent is None:
            return ()
        if noun is parent.node and not noun.preposition:
            return self.subjects(parent)
        self.subjects(parent)
        return self._referents.of(noun, self.voice(parent))

    def _find_others(self, clause: Clause) -> Iterator[Other]:
        subjects, voice = self.subjects(clause), self.voice(clause)
        had = clause.among(self._tree.grammar.having)
        seen = set(subjects)
        for node, direct in self._argument_nodes(clause):
            pronoun = self._tree.pronoun(node)
            if pronoun and self._is_idle(node, pronoun, clause):
                continue
            if node.form in self._tree.grammar.relatives and clause.link == "relative":
                found = self._antecedent(clause)
            else:
                found = self._referents.of(node, voice, subjects, had=had and direct)
            if pronoun and pronoun.reflexive:
                seen.clear()
            if pronoun and pronoun.person == 1 and voice.speaker in subjects:
                continue
            for entity_id in (one for one in found if one not in seen):
                seen.add(entity_id)
                self._scenes[clause].others.append(entity_id)
                yield Other(entity_id, node, direct)
        if clause.link == "relative" and clause.node.head:
            for entity_id in (one for one in self._antecedent(clause) if one not in seen):
                yield Other(entity_id, clause.node.head, not clause.node.kids("obj"))

    def _argument_nodes(self, clause: Clause) -> Iterator[tuple[Node, bool]]:
        predicate = clause.node
        subject = self._subject_node(clause, agreement_of(clause))
        tops = [predicate] if clause.copular and predicate.preposition else []
        for verb in (predicate, *predicate.kids("aux", "cop"), *predicate.kids("advmod", "xcomp")):
            if verb is predicate or verb in clause.words:
                tops += verb.kids("obj", "iobj", "obl", "expl", "nmod", "nsubj", "dislocated")
        tops += [
            word for word in predicate.kids("conj", "xcomp") if word in clause.words and word.preposition
        ]
        waiting = [
            (top, top.rel in ("obj", "nsubj") and not top.preposition) for top in tops if top is not subject
        ]
        waiting.sort(key=lambda pair: -pair[0].index)
        while waiting:
            top, direct = waiting.pop()
            direct = direct or (
                top.rel == "obj" and top.preposition in self._tree.grammar.personal_prepositions
            )
            for node in self._conjuncts(top) if top is not predicate else [top]:
                if (
                    node.dep in ("nmod:poss", "det:poss")
                    or (node.rel == "nsubj" and subject)
                    or node not in clause.words
                ):
                    continue
                yield node, direct
                if node is not predicate:
                    waiting += [
                        (modifier, False) for modifier in reversed(node.kids("nmod")) if modifier.preposition
                    ]

    def _conjuncts(self, first: Node) -> list[Node]:
        found, waiting = [], [first]
        while waiting:
            node = waiting.pop()
            if node.index not in self._skipped:
                found.append(node)
            waiting += [
                child
                for child in reversed(node.kids("conj"))
                if child.upos in NOMINAL and not child.kids("cop")
            ]
        return found

    def _is_idle(self, node: Node, pronoun: Pronoun, clause: Clause) -> bool:
        """A pronoun that stands for nobody of its own: the "si" of "si alza", the "le" of "le dije a Ana"."""
        if pronoun.only_as_object and node.rel not in ("obj", "iobj"):
            return True
        if not pronoun.clitic:
            return pronoun.refers_to == "thing" and (
                node.rel == "expl" or clause.frame in ("say", "think", "know")
            )
        if pronoun.reflexive:
            return True
        if pronoun.person != 3:
            return False
        nouns = [word for word in clause.node.kids("obj", "iobj", "obl") if not self._is_clitic(word)]
        doubled = any(
            noun.preposition in self._tree.grammar.personal_prepositions and self._is_someone(noun, clause)
            for noun in nouns
        )
        if pronoun.dative:
            return doubled
        return (
            clause.frame in ("say", "think", "know")
            or any(noun.rel == "obj" for noun in nouns)
            and node.rel == "obj"
            and doubled
        )

    def _is_clitic(self, node: Node) -> bool:
        pronoun = self._tree.pronoun(node)
        return bool(pronoun and pronoun.clitic)

    def _is_someone(self, noun: Node, clause: Clause) -> bool:
        found = (
            ()
            if noun.index in self._skipped
            else self._referents.of(noun, self.voice(clause), self.subjects(clause))
        )
        return any(map(self._cast.is_person, found))
