"""The checks that time rules make on the words around a match, written `&NAME` in the grammar.

Parsers err, so their tags and arcs only confirm or veto a match, and never make one.
"""

from collections.abc import Callable, Sequence

from graphcore.model.parse import ROOT, Word
from graphcore.model.text import fold
from graphcore.time.grammar import Vocabulary
from graphcore.time.tokens import Token

_ANCHOR_REACH = 8
_VERB_REACH = 12
_TOPIC_REACH = 2
_NOUNS = ("NOUN", "PROPN")
_VERBS = ("VERB", "AUX")
_BEFORE_A_NOUN = ("DET", "ADJ", "NUM", "PART")
_ENDS_A_CLAUSE = ("PUNCT", "CCONJ", "SCONJ")


class Surroundings:
    """The checks for one turn. A `position` is the index of the token just after the match so far."""

    def __init__(self, words: Sequence[Word], tokens: Sequence[Token], vocabulary: Vocabulary) -> None:
        self._words, self._tokens, self._vocabulary = words, tokens, vocabulary
        self._tests: dict[str, Callable[[int], bool]] = {
            "&UNCOUNTED": self._uncounted,
            "&UNMEASURED": self._unmeasured,
            "&WHOLE": self.whole,
            "&UNNAMED": self._unnamed,
            "&LOWER_CASE": lambda position: words[tokens[position - 1].word].text.islower(),
            "&IMPERFECT": lambda position: self.in_imperfect(position - 1),
            "&NOT_PAST": self._not_past,
            "&CLAUSE_ENDS": self._clause_ends,
            "&UNATTACHED": self._unattached,
            "&PUPIL": self._pupil,
            "&ALONE": self._alone,
            "&MAY_ACT": self._may_act,
            "&DATING": self._dating,
            "&ADJUNCT": lambda position: words[tokens[position - 1].word].dep.startswith("obl"),
            "&ACTS": lambda position: words[tokens[position - 1].word].dep.startswith("nsubj"),
            "&PERFECT": self._perfect,
            "&NOT_PERFECT": lambda position: not self._perfect(position),
        }
        self._anchors = {"&CLAUSE": self._clause, "&THING": self._thing, "&SUBJECT": self._with_subject}

    def check(self, name: str, position: int) -> str | None:
        """Run a named check.

        Returns None if it fails, else the anchor's word index if it seeks one, or "".
        """
        if name in self._tests:
            return "" if self._tests[name](position) else None
        anchor = self._anchors[name](self._tokens[position - 1].last_word + 1)
        return None if anchor is None else str(anchor)

    def whole(self, position: int) -> bool:
        """Whether the match is not the first half of a compound, as in "Sunday school"."""
        index = self._tokens[position - 1].last_word
        word = self._words[index]
        return not (
            word.dep in ("compound", "amod") and word.head > index and self._words[word.head].upos in _NOUNS
        )

    def is_topic(self, start: int) -> bool:
        """Whether the preposition at this token belongs to the word before: "I believe in", "pienso en"."""
        first = self._tokens[start].word
        before = self._words[max(0, first - _TOPIC_REACH) : first]
        return any(not self._vocabulary.topics.isdisjoint((fold(w.text), fold(w.lemma))) for w in before)

    def is_name(self, position: int) -> bool:
        return self._tokens[position].text in self._vocabulary.names

    def is_actor(self, position: int) -> bool:
        """Whether a month's name here is really a person or a verb: "after June left", "this may hurt"."""
        index = self._tokens[position].word
        word, following = self._words[index], self._words[index + 1 : index + 2]
        if word.upos in _VERBS:
            return word.text.islower() and any(other.upos in (*_VERBS, "PART", "ADV") for other in following)
        determined = any(other.upos in ("DET", "ADJ") for other in self._words[max(0, index - 1) : index])
        acts = word.dep.startswith(("nsubj", "nmod:poss")) and word.text.istitle() and not determined
        return acts and any(other.upos in (*_VERBS, "PART") for other in following)

    def in_imperfect(self, start: int) -> bool:
        """Whether the nearest conjugated verb is in the imperfect."""
        first = self._tokens[start].word
        verbs = [index for index in self._clause_around(first) if "Tense" in self._words[index].feats]
        nearest = min(verbs, key=lambda index: abs(index - first), default=None)
        return nearest is not None and self._words[nearest].feats["Tense"] == "Imp"

    def _unmeasured(self, position: int) -> bool:
        """Whether the number is not an amount, as it is in "2000 euros"."""
        if position == len(self._tokens):
            return True
        is_round = self._tokens[position - 1].text.endswith("00") or self._tokens[position - 1].text.isalpha()
        measured = self._is_measure(position)
        return not (measured or (is_round and self._counts_next(position)))

    def _uncounted(self, position: int) -> bool:
        """Whether the number counts nothing, unlike in "at 19 Baker Street" and "in 40 countries"."""
        if position == len(self._tokens):
            return True
        word = self._words[self._tokens[position].word]
        plural = word.upos == "NOUN" and word.feats.get("Number") == "Plur"
        counted = self._is_measure(position) or self._tokens[position].text in self._vocabulary.counted
        return not (counted or plural or self._counts_next(position))

    def _is_measure(self, position: int) -> bool:
        texts = [token.text for token in self._tokens[position : position + 2]]
        return not self._vocabulary.measures.isdisjoint((texts[0], " ".join(texts)))

    def _counts_next(self, position: int) -> bool:
        index = self._tokens[position - 1].last_word
        number, following = self._words[index], self._words[self._tokens[position].word]
        modifies = number.dep in ("nummod", "amod", "compound") and number.head > index
        return modifies and following.upos in (*_NOUNS, "ADJ")

    def _unnamed(self, position: int) -> bool:
        """Whether no name follows that would make it another event, as in "la guerra d'Algeria"."""
        following = self._tokens[position : position + 3]
        if not following:
            return True
        if following[0].text not in self._vocabulary.words["OF"]:
            word = self._words[following[0].word]
            return not (word.dep in ("amod", "flat") and word.head == self._tokens[position - 1].word)
        return not any(self._words[token.word].upos == "PROPN" for token in following)

    def _unattached(self, position: int) -> bool:
        """Whether the phrase is not part of the noun before it, as it is in "un grupo de jóvenes"."""
        index = self._tokens[position - 1].word
        word = self._words[index]
        others = word.feats.get("Number") == "Plur" or word.upos == "PROPN"
        return not (others and word.dep == "nmod" and word.head < index)

    def _pupil(self, position: int) -> bool:
        """Whether the clause is about attending a school, and not about working at one."""
        around = self._clause_around(self._tokens[position - 1].word)
        return self._vocabulary.staff.isdisjoint(fold(self._words[index].lemma) for index in around)

    def _clause_ends(self, position: int) -> bool:
        """Whether the clause ends here. In speech, only the start of the next one may show that."""
        following = (self._words[token.word] for token in self._tokens[position : position + 1])
        return all(
            word.upos in (*_ENDS_A_CLAUSE, "PRON", "ADV", "INTJ") or word.feats.get("VerbForm") == "Fin"
            for word in following
        )

    def _may_act(self, position: int) -> bool:
        """Whether the noun may be the next verb's subject, unlike in "me fui a Suiza tenía veinte años"."""
        index = self._tokens[position - 1].word
        before = (word for word in self._words[max(0, index - 3) : index] if word.head == index)
        following = self._words[index + 1 : index + 2]
        is_speakers = any(word.feats.get("Person") == "1" for word in following)
        is_subject = self._words[index].dep.startswith("nsubj")
        return is_subject or not (is_speakers or any(word.upos == "ADP" for word in before))

    def _dating(self, position: int) -> bool:
        """Whether a year with no preposition says when: "2001 was my first rodeo", "I was born 1956".

        It does not in "I owe 1950", "my code is 1968" or "room 2012".
        """
        index = self._tokens[position - 1].word
        word = self._words[index]
        below = {
            other.dep: other
            for other in self._words
            if other.head in (index, word.head) and other is not word
        }
        if word.text.endswith("00") or not word.text[-1].isdigit() or not self._uncounted(position):
            return False
        if word.dep.startswith("nsubj"):
            return "cop" in below
        if word.dep in ("obj", "xcomp"):
            return "aux:pass" in below
        is_predicate = "cop" in below and below["cop"].head == index
        if is_predicate:
            return "nsubj" not in below or below["nsubj"].upos == "PRON"
        return word.dep.startswith("obl") and not any(
            one.head == index and one.dep == "case" for one in self._words
        )

    def _alone(self, position: int) -> bool:
        """Whether the token is all of its clause, as in an answer."""
        own = self._tokens[position - 1].word
        others = (self._words[index] for index in self._clause_around(own) if index != own)
        return all(word.upos in ("ADV", "INTJ", "NUM") or word.dep == "compound" for word in others)

    def _not_past(self, position: int) -> bool:
        around = self._clause_around(self._tokens[position - 1].word)
        return all(self._words[index].feats.get("Tense") != "Past" for index in around)

    def _perfect(self, position: int) -> bool:
        around = (self._words[index] for index in self._clause_around(self._tokens[position - 1].word))
        return any(word.upos == "AUX" and fold(word.text) in self._vocabulary.perfect for word in around)

    def _clause_around(self, index: int) -> range:
        first = last = index
        while first > max(0, index - _VERB_REACH) and self._words[first - 1].upos not in _ENDS_A_CLAUSE:
            first -= 1
        end = min(len(self._words), index + _VERB_REACH)
        while last + 1 < end and self._words[last + 1].upos not in _ENDS_A_CLAUSE:
            last += 1
        return range(first, last + 1)

    def _clause(self, first: int) -> int | None:
        """The predicate of the clause that starts at this word."""
        for index in range(first, min(len(self._words), first + _ANCHOR_REACH)):
            word = self._words[index]
            if word.upos == "VERB":
                # "got married": the participle says what happened.
                following = self._words[index + 1 : index + 2]
                return index + any(other.feats.get("VerbForm") == "Part" for other in following)
            if word.upos == "AUX" and word.dep == "cop" and word.head != ROOT:
                return word.head
            if word.upos in ("PUNCT", "SCONJ"):
                break
        return None

    def _with_subject(self, first: int) -> int | None:
        """The predicate of a clause that has no conjunction: "the year my father DIED"."""
        starts = any(word.upos in ("PRON", "PROPN", "DET") for word in self._words[first : first + 1])
        predicate = self._clause(first) if starts else None
        return predicate if predicate is not None and self._words[predicate].head != ROOT else None

    def _thing(self, first: int) -> int | None:
        """The noun or verb that a preposition before this word governs."""
        noun = None
        for index in range(first, min(len(self._words), first + _ANCHOR_REACH)):
            word = self._words[index]
            if noun is not None and not (word.upos == "PART" or self._words[noun].dep == "compound"):
                if not self._vocabulary.bare_clauses:  # In "dopo papà morì", papà is no anchor.
                    return None if self._words[noun].dep.startswith("nsubj") else noun
                return self._clause(index) if word.upos in _VERBS else noun
            if word.upos in _NOUNS:
                noun = index
            elif word.upos in _BEFORE_A_NOUN or word.dep.endswith(":poss"):
                noun = None
            else:
                infinitive = word.upos in _VERBS and word.feats.get("VerbForm") != "Fin"
                clause = self._vocabulary.bare_clauses and word.upos in (*_VERBS, "PRON")
                return self._clause(index) if infinitive or clause else None
        return noun
