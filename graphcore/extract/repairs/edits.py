"""The changes that a repair can make to a tree."""

from msgspec.structs import replace

from graphcore.extract.tree import Node
from graphcore.language.conjugation import Reading
from graphcore.model.text import fold


def make_verb(node: Node, reading: Reading) -> None:
    feats = {**node.word.feats, "VerbForm": reading.slot.verb_form}
    node.word = replace(node.word, lemma=reading.lemma, feats=feats)
    node.lemma, node.upos = fold(reading.lemma), "VERB"


def read_as(verb: Node, options: list[Reading]) -> None:
    if found := max(options, key=lambda one: one.slot.mood == verb.feat("Mood"), default=None):
        slot = found.slot
        feats = {
            **verb.word.feats,
            "Person": str(slot.person),
            "Number": slot.number or "",
            "Tense": slot.tense or "",
            "Mood": slot.mood or "",
        }
        verb.word = replace(verb.word, feats=feats)


def swap(head: Node, child: Node, dep: str, keep: tuple[str, ...] = ()) -> None:
    child.attach(head.head, head.dep)
    for other in [word for word in head.children if word.rel not in keep]:
        other.attach(child, other.dep)
    head.attach(child, dep)
