"""Words a relation so that it reads alone: "I –take→ 50 mg of sertraline".

The wording is the clause as said, less its hesitations, and with names for pronouns. Words are taken away and
never picked out, so a particle, a negation or a second verb stays even where the parse is wrong.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from itertools import dropwhile, groupby, takewhile
from typing import NamedTuple

from graphcore.extract.acts import FORMULAS
from graphcore.extract.arguments import amount_of
from graphcore.extract.clauses import Clause
from graphcore.extract.tree import CONTENT, Node, Tree

LONGEST_REPEAT = 3
"""In words: "in the, in the kitchen"."""
_ASIDES = ("discourse", "reparandum", "vocative")
_IN_VERB_GROUP = ("AUX", "ADV", "PART", "PRON")
_BEFORE_NOUN = ("det", "amod", "nummod", "compound", "nmod", "flat")
_JOINING = ("PUNCT", "CCONJ", "SCONJ")


class Wording(NamedTuple):
    predicate: str
    """The verb group, up to the preposition of the first participant: "litigo spesso con"."""
    complement: tuple[str, ...]
    """See `Relation.complement`."""


def wording(
    clause: Clause, words: Sequence[Node], participants: Set[Node], named: Mapping[Node, Sequence[str]]
) -> Wording:
    """Divide the `words` of a clause, without its subject, into a predicate and what follows it.

    `participants` are the head words of the other participants. Those in `named` give way to these entities.
    """
    tree = clause.tree
    fronted, words = _split_at_verb(fluent(words, tree, keep=clause.node), clause, participants)
    end = _end_of_predicate(words, clause, participants)
    predicate, rest = words[:end], words[end:]
    if not any(word.upos in CONTENT or word.timed or word in named for word in fronted):
        fronted = []
    # A clitic stays with its verb, and a relative clause's noun lies outside it.
    elsewhere = [one for word, ids in named.items() if word not in (*rest, *fronted) for one in ids]
    elsewhere = elsewhere if len(participants) == 1 else []
    parts = filter(None, (elsewhere, [*_pieces(rest, named, tree)], [*_pieces(fronted, named, tree)]))
    return Wording(
        spelt_out(predicate, tree).rstrip(",;:"), tuple(piece for part in parts for piece in (",", *part))[1:]
    )


def fluent(words: Sequence[Node], tree: Tree, keep: Node | None = None) -> list[Node]:
    """The words without fillers, repeats and false starts, or whatever joins them to the clauses around."""
    kept = [word for word in words if word is keep or not _is_filler(word)]
    kept = _without_repeats(kept, keep)
    present = set(kept)
    kept = [
        word
        for word in kept
        if word.upos != "PUNCT" or present.issuperset(tree.nodes[max(0, word.index - 1) : word.index + 2])
    ]
    kept = list(dropwhile(lambda word: word is not keep and _only_joins(word), kept))
    while kept and kept[-1] is not keep and _dangles(kept[-1]):
        kept.pop()
    return kept


def spelt_out(words: Sequence[Node], tree: Tree) -> str:
    """The words with no capital that only opened the sentence, and with "am" for an opening "'m"."""
    if not words:
        return ""
    first, space, rest = tree.said([*words]).replace("’", "'").partition(" ")
    if words[0].upos != "PROPN" and first.istitle() and first != tree.grammar.self_name:
        first = first.lower()
    bare = first.lower().lstrip("'")
    return tree.grammar.contractions.get(f"{bare} {words[0].lemma}", first) + space + rest


def _is_filler(word: Node) -> bool:
    if word.broken:
        return True
    in_set_phrase = bool(word.cues.intersection(FORMULAS))
    if word.upos in (*CONTENT, "AUX") or "negation" in word.cues:
        return in_set_phrase and word.rel in ("parataxis", *_ASIDES)
    follows_head = in_set_phrase and word.head is not None and word.head.cues & word.cues
    return word.upos == "INTJ" or word.rel in _ASIDES or bool(follows_head and _is_filler(word.head or word))


def _without_repeats(words: list[Node], keep: Node | None) -> list[Node]:
    """Of words said twice in a row, keep the second telling. "Twenty twenty" is no repeat."""
    spoken = [word for word in words if word.upos != "PUNCT"]
    forms = [word.form if word.upos != "NUM" else word.index for word in spoken]
    repeated = {
        word
        for length in range(1, LONGEST_REPEAT + 1)
        for start in range(len(spoken) - length)
        if forms[start : start + length] == forms[start + length : start + 2 * length]
        for word in spoken[start + length * (keep in spoken[start : start + length]) :][:length]
    }
    return [word for word in words if word not in repeated]


def _only_joins(word: Node) -> bool:
    joins = word.upos in _JOINING or word.rel == "mark" or word.cues & {"consequence", "contrast"}
    return bool(joins) and not word.cues & {"negation", "without"}


def _dangles(last: Node) -> bool:
    """Whether the last word only leads up to one that is not there: "born in Leeds IN THE"."""
    leads = last.rel in ("case", "det", "mark") and last.head is not None and last.head.index > last.index
    return leads or last.upos in _JOINING


def _verbs(words: list[Node], clause: Clause) -> list[int]:
    """The places of the clause's auxiliaries and verb among the words."""
    verbs = [*clause.node.kids("aux", "cop"), *([] if clause.copular else [clause.node])]
    return [place for place, word in enumerate(words) if word in verbs]


def _split_at_verb(
    words: list[Node], clause: Clause, participants: Set[Node]
) -> tuple[list[Node], list[Node]]:
    """The words that were put ahead of the verb group ("IN 2010 we moved"), and the rest."""

    def belongs(word: Node) -> bool:
        is_phrase = word in participants or word.preposition or (word.timed and "habit" not in word.cues)
        return clause.tree.is_clitic(word) or (word.upos in _IN_VERB_GROUP and not is_phrase)

    start = min(_verbs(words, clause), default=0)
    start -= len([*takewhile(belongs, reversed(words[:start]))])
    # Moving a subject, a negation or another verb to the end would change the sense.
    stays = any(
        word.rel == "nsubj" or word.upos == "VERB" or "negation" in word.cues for word in words[:start]
    )
    return ([], words) if stays else (words[:start], words[start:])


def _end_of_predicate(words: list[Node], clause: Clause, participants: Set[Node]) -> int:
    """The place of the first participant, time or subordinate clause after the verb."""
    first = min(_verbs(words, clause), default=0)
    last = words.index(clause.node) if clause.node in words else first
    for place, word in enumerate(words[first + 1 :], first + 1):
        if place > last and (word.timed or word.upos == "SCONJ" or word.rel == "nsubj"):
            return _start_of_phrase(words, place, word.subtree())
        if word in participants and not clause.tree.is_clitic(word):
            noun = amount_of(word, clause.tree) or word
            phrase = [noun, *(part for kid in noun.kids(*_BEFORE_NOUN) for part in kid.subtree())]
            return _start_of_phrase(words, place, phrase)
    return len(words)


def _start_of_phrase(words: list[Node], place: int, phrase: list[Node]) -> int:
    return place - len([*takewhile(phrase.__contains__, reversed(words[1:place]))])


def _pieces(words: list[Node], named: Mapping[Node, Sequence[str]], tree: Tree) -> Iterator[str]:
    """The words as stretches of text, and entity ids in the place of those that are `named`."""
    inner = [place for place, word in enumerate(words) if word.upos not in ("PUNCT", "CCONJ")]
    words = words[inner[0] : inner[-1] + 1] if inner else []
    for ids, run in groupby(words, named.get):
        stretch = list(run)
        opens_sentence = stretch[0].index == tree.parse.sentences[stretch[0].sentence][0]
        yield from ids or [spelt_out(stretch, tree) if opens_sentence else tree.said(stretch)]
