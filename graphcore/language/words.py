"""The words of a decoded tree, with the agreement that the network's separate heads cannot enforce."""

from collections import defaultdict
from collections.abc import Sequence
from unicodedata import normalize

from msgspec import structs

from graphcore.language.beliefs import Beliefs
from graphcore.language.forms import describe, personal_word
from graphcore.language.tables import morphology
from graphcore.language.tokens import Token
from graphcore.model.parse import ROOT, Language, Word
from graphcore.model.text import fold

# In log odds, for the person and number that a clause's subject or reflexive pronoun has.
_AGREEMENT = 8.0
_ACCENTS = frozenset("\u0300\u0301")
_HELPERS = ("aux", "aux:pass", "cop")
_SUBJECTS = ("nsubj", "nsubj:pass")
_REVISED = frozenset((*_SUBJECTS, "mark", "expl", "iobj"))


class Sketch:
    """A window's trees, before lemmas and features. A root is its own head."""

    def __init__(
        self,
        tokens: Sequence[Token],
        beliefs: Sequence[Beliefs],
        heads: Sequence[int],
        labels: Sequence[str],
        language: Language,
    ) -> None:
        self._tokens, self._beliefs, self._heads, self._labels = tokens, beliefs, heads, labels
        self._language, self._rules = language, morphology(language)
        self._accented = not _ACCENTS.isdisjoint(normalize("NFD", "".join(token.norm for token in tokens)))
        self._tags = [belief.likeliest["upos"] for belief in beliefs]
        self._below: dict[int, list[int]] = defaultdict(list)
        for index, head in enumerate(heads):
            self._below[head].append(index)

    def words(self, text: str) -> list[Word]:
        words = [self._word(index, text) for index in range(len(self._tokens))]
        return [
            structs.replace(word, dep=self._label(index, words)) if word.dep in _REVISED else word
            for index, word in enumerate(words)
        ]

    def _dependents(self, head: int, *labels: str) -> list[int]:
        return [index for index in self._below[head] if self._labels[index] in labels]

    def _word(self, index: int, text: str) -> Word:
        token, upos, label, head = (
            self._tokens[index],
            self._tags[index],
            self._labels[index],
            self._heads[index],
        )
        written, norm, beliefs = text[token.start : token.end], token.norm, self._beliefs[index]
        if label == "obl" and not self._dependents(index, "case"):
            label = "obl:unmarked"
        if label == "aux" and norm in self._rules.before_participles and self._before_participle(index):
            norm = self._rules.before_participles[norm]
        if upos in ("VERB", "AUX") and beliefs.likeliest["VerbForm"] == "Fin":
            shown = self._agreement(head if label in _HELPERS else index)
            for name in shown.keys() & {"Person", "Number"}:
                beliefs.favour(name, shown[name], _AGREEMENT)
        lemma, feats = describe(written, norm, upos, label, beliefs, self._language, self._accented)
        return Word(
            written, token.start, token.end, lemma, upos, feats, ROOT if head == index else head, label
        )

    def _before_participle(self, auxiliary: int) -> bool:
        head = self._heads[auxiliary]
        following = next((index for index in self._dependents(head, *_HELPERS) if index > auxiliary), head)
        return self._beliefs[following].likeliest["VerbForm"] == "Part"

    def _agreement(self, clause: int) -> dict[str, str]:
        """The features that the clause's verb should have, where a word of the clause shows them."""
        for index in self._dependents(clause, *_SUBJECTS):
            if self._is_one_thing(index):
                return {"Person": "3", "Number": "Sing"}
            return {} if self._dependents(index, "conj") else self._pronoun(index)
        reflexives = [self._pronoun(index) for index in self._dependents(clause, "expl")]
        # Plural clitics are left out: Italian "ci" is also "there".
        singular = len(reflexives) == 1 and reflexives[0].get("Number") == "Sing"
        return reflexives[0] if singular else {}

    def _pronoun(self, index: int) -> dict[str, str]:
        found = personal_word(fold(self._tokens[index].norm), self._tags[index], "", self._language)
        return found[1] if found else {}

    def _is_one_thing(self, index: int) -> bool:
        """Plurals and lists may include the speaker: "los mayores somos", "mia sorella ed io"."""
        singular = self._beliefs[index].likeliest["Number"] != "Plur"
        return self._tags[index] in ("NOUN", "PROPN") and singular and not self._dependents(index, "conj")

    def _label(self, index: int, words: Sequence[Word]) -> str:
        """Labels are predicted one by one; here each is made to fit the rest of its clause."""
        label, verb = words[index].dep, self._heads[index]
        persons = {words[one].feats.get("Person") for one in (verb, *self._dependents(verb, *_HELPERS))} - {
            None
        }
        if self._tokens[index].norm in self._rules.relativizers:
            relative = self._labels[verb] == "acl:relcl"
            if label in _SUBJECTS and not self._labels[verb].startswith("acl"):
                return "mark"
            if label == "mark" and relative and persons == {"3"} and not self._dependents(verb, *_SUBJECTS):
                label = "nsubj"
        if self._rules.verbs_show_person:
            if self._tags[verb] == "VERB" and self._disagrees(index, words[index], persons):
                taken = self._dependents(verb, "obj") or len(self._dependents(verb, "expl")) > 1
                return ("iobj" if label == "expl" else label) if taken else "obj"
        elif label == "iobj" and not self._dependents(verb, "obj", "ccomp", "xcomp"):
            # The English treebank has a lone indirect object in "I trust her".
            return "obj"
        return "nsubj:pass" if label == "nsubj" and self._dependents(verb, "aux:pass") else label

    def _disagrees(self, index: int, word: Word, persons: set[str | None]) -> bool:
        """A subject or a reflexive in another person than its verb is an object: "mi sono rotta il polso"."""
        if word.dep == "expl":
            return word.feats.get("Number") == "Sing" and word.feats.get("Person") != "3" and persons == {"3"}
        follows = word.dep in _SUBJECTS and self._heads[index] < index
        return follows and self._is_one_thing(index) and bool(persons & {"1", "2"})
