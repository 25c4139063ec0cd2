"""Expands the grammars in grammars/ into trees of everyday talk. Their notation is in docs/language.md."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from random import Random
from unicodedata import normalize

from graphcore.language.conjugation import GERUND, INFINITIVE, Slot, inflect, participle
from graphcore.language.morphology import morphology
from graphcore.model.parse import Language
from training.parser.conjugations import AGREEMENT
from training.parser.trees import UNKNOWN, Node, Tree, children, clone, subtree

Setting = dict[str, str]
"""What a rule passes to its items: the person p ("1s"), the gender g, the tense t, and any others."""

_ITEM = re.compile(r"(?P<chance>\?*)(?:(?P<label>[a-z:]+)>)?(?P<body>.+?)(?:\{(?P<set>[^{}]*)\})?")
_ALTERNATIVE = re.compile(r"(?:(?P<weight>[\d.]+)\* )?(?:<(?P<guard>[^>]*)> ?)?(?P<items>.*)")
_CHANCES = {"": 1.0, "?": 0.5, "??": 0.2, "???": 0.07}
_TENSES = {
    "pres": ("Ind", "Pres"),
    "impf": ("Ind", "Imp"),
    "past": ("Ind", "Past"),
    "fut": ("Ind", "Fut"),
    "cond": ("Cnd", None),
    "sub": ("Sub", "Pres"),
    "subimpf": ("Sub", "Imp"),
    "imp": ("Imp", None),
}
_FUNCTION_VERBS = ("aux", "aux:pass", "cop")
_UPOS_OF_LABEL = {
    **dict.fromkeys(("expl", "iobj"), "PRON"),
    **dict.fromkeys(("case", "compound:prt"), "ADP"),
    **{"advmod": "ADV", "amod": "ADJ", "det": "DET", "nummod": "NUM", "mark": "SCONJ", "cc": "CCONJ"},
    **{"discourse": "INTJ", "punct": "PUNCT", "aux": "AUX"},
}
_INFLECTED = ("NOUN", "PROPN", "ADJ", "DET", "PRON", "NUM")
_COMPLEMENTS = ("obj", "iobj", "ccomp", "xcomp", "csubj", "expl", "compound")
_LONGEST_BORROWED = 5
_LAST_VOWEL = re.compile(r"[aeiou](?=r$)")
_VOWEL_BEFORE_LAST = re.compile(r"[aeiou](?=[^aeiouáéíóú]+[aeiou]+$)")


@dataclass
class Alternative:
    weight: float
    guard: dict[str, list[str]]
    items: list[str]


class Grammar:
    """One language's grammar, which generates sentences at random."""

    def __init__(self, language: Language, treebank: list[Tree], random: Random) -> None:
        self._language, self._random = language, random
        self._rules: dict[str, list[Alternative]] = defaultdict(list)
        self._roles: dict[str, tuple[str, str]] = {}
        self._joins: dict[tuple[str, str], tuple[float, list[str]]] = {}
        self._phrases: dict[str, list[Tree]] = defaultdict(list)
        self._usual: dict[tuple[str, str], Node] = {}
        self._read(Path(__file__).with_name("grammars") / f"{language}.txt")
        self._borrow_features(treebank)
        self._borrow_phrases(treebank)
        self._borrow_verbs(treebank)

    def sentences(self) -> Iterator[Tree]:
        while True:
            yield self._written(_attached(self._expand("$SENTENCE", {"p": "1s", "g": "m"}), "root"))

    def phrase(self, rule: str, head: Node | None) -> Tree:
        """Expand one rule, and hang its top words on `head`."""
        nodes = self._written(self._expand(f"${rule}", {"p": "1s", "g": "m"}))
        for node in nodes:
            node.head = node.head or head
        return nodes

    def _read(self, path: Path) -> None:
        name = ""
        for line in re.sub(r"\n {4,}", " ", path.read_text(encoding="utf-8")).splitlines():
            first, *rest = line.split() or ["#"]
            if first.startswith("#"):
                continue
            if line.startswith(" "):
                self._rules[name].append(_alternative(line.strip()))
            elif first == "role":
                self._roles |= dict.fromkeys(rest[2:], (rest[0], rest[1]))
            elif first == "join":
                for pair, result in (entry.split("=") for entry in rest[1:]):
                    left, right = pair.split("+")
                    self._joins[left, right] = (float(rest[0]), result.split("+"))
            else:
                name, slash, upos = first.partition("/")
                self._rules[name] += [
                    Alternative(1, {}, (entry + slash + upos).split("_")) for entry in rest[1:]
                ]

    def _borrow_features(self, treebank: list[Tree]) -> None:
        """Find each word's usual lemma and features in the treebanks."""
        votes: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        for node in (node for tree in treebank for node in tree if node.lemma != UNKNOWN):
            key, reading = (node.form.lower(), node.upos), f"{node.lemma} {node.feats}"
            votes[key][reading] += 1
            if votes[key].most_common(1)[0][0] == reading:
                self._usual[key] = node

    def _borrow_phrases(self, treebank: list[Tree]) -> None:
        """Collect the treebanks' names, short objects and short obliques."""
        names: set[str] = set()
        for tree, node in _words(treebank):
            if node.upos == "NOUN" and node.head and node.dep.partition("|")[0] in ("obj", "obl"):
                phrase, marked = subtree(tree, node), bool(children(tree, node, "case"))
                plain = all(word.form[0].isalnum() for word in phrase)
                if plain and 1 < len(phrase) <= _LONGEST_BORROWED and marked != (node.dep == "obj"):
                    self._phrases["ANY_OBLIQUE" if marked else "ANY_OBJECT"].append(phrase)
            elif node.upos == "PROPN" and node.dep.startswith("nsubj") and not children(tree, node, "det"):
                names.add(node.form)
        self._phrases["ANY_NAME"] = [
            [Node(name, name, "PROPN", dict.fromkeys(("Gender", "Number"), UNKNOWN))]
            for name in sorted(names)
            if name.isalpha() and name.istitle()
        ]

    def _borrow_verbs(self, treebank: list[Tree]) -> None:
        """Collect the verbs that the treebanks use more than once with an object, or with no complement."""
        auxiliaries, uses = morphology(self._language).auxiliaries, Counter[tuple[str, str]]()
        for tree, verb in _words(treebank):
            if verb.upos != "VERB":
                continue
            if any(node.upos == "NOUN" for node in children(tree, verb, "obj")):
                uses["ANY_VERB", verb.lemma] += 1
            elif verb.feats.get("VerbForm") == "Fin" and not children(tree, verb, *_COMPLEMENTS):
                uses["ANY_INTRANSITIVE", verb.lemma] += 1
        for (rule, lemma), count in uses.items():
            if count > 1 and lemma not in auxiliaries and inflect(lemma, self._language, participle()):
                self._rules[rule].append(Alternative(1, {}, [lemma]))

    def _sequence(self, items: list[str], setting: Setting) -> Tree:
        return [node for item in items for node in self._expand(item, setting)]

    def _expand(self, item: str, setting: Setting) -> Tree:
        chance, label, body, changes = _parts(item)
        if self._random.random() >= _CHANCES[chance]:
            return []
        for key, values in changes:
            setting = setting | {key: self._value(values, setting)}
        if body.startswith("["):
            nodes = self._sequence(_items(body[1:-1]), setting)
        elif body.startswith("%"):
            nodes = self._expand("$V", setting | {"v": self._value(body[1:], setting)})
        elif body.startswith("@"):
            nodes = [self._verb(body[1:], setting)]
        elif body.startswith("$") and body[1:] in self._phrases:
            nodes = clone(self._random.choice(self._phrases[body[1:]]))
            nodes[-1].space = True
            next(node for node in nodes if node.head is None).dep = ""
        elif body.startswith("$"):
            nodes = self._sequence(self._choose(body[1:], setting), setting)
        else:
            return [self._word(body, label, setting)]
        return _attached(nodes, label) if label and nodes else nodes

    def _choose(self, name: str, setting: Setting) -> list[str]:
        allowed = [
            one
            for one in self._rules[name]
            if not one.guard or all(setting.get(key, "no") in values for key, values in one.guard.items())
        ]
        if not allowed:
            raise ValueError(f"No alternative of {name} allows {setting} in the grammar of {self._language}.")
        return self._random.choices(allowed, [one.weight for one in allowed])[0].items

    def _value(self, values: str, setting: Setting) -> str:
        value = self._random.choice(values.split("|"))
        return self._value(self._choose(value[1:], setting)[0], setting) if value.startswith("$") else value

    def _verb(self, body: str, setting: Setting) -> Node:
        lemmas, _, form = body.partition(".")
        lemma, form = self._value(lemmas, setting) if lemmas else setting["v"], form or setting["t"]
        person, number = int(setting["p"][0]), "Sing" if setting["p"][1] == "s" else "Plur"
        agreeing = participle("Masc" if setting["g"] == "m" else "Fem", number)
        slots = {"inf": INFINITIVE, "host": INFINITIVE, "ger": GERUND, "part": participle(), "agr": agreeing}
        slot = slots.get(form) or Slot("Fin", *_TENSES[form], person, number)
        feats = slot.features()
        if self._language == "en" and form in ("part", "imp"):
            feats = {
                name: value for name, value in feats.items() if name not in ("Gender", "Number", "Person")
            }
            slot = INFINITIVE if form == "imp" else slot
        spelled = inflect(lemma, self._language, slot)
        if spelled is None:
            raise LookupError(f"The tables have no {form} of {lemma}.")
        return Node(spelled.removesuffix("e") if form == "host" else spelled, lemma, "VERB", feats)

    def _word(self, body: str, label: str, setting: Setting) -> Node:
        forms, _, tag = body.lstrip("+^").partition("/")
        form = self._random.choice(forms.split("|"))
        role, upos = self._roles.get(form, ("", "ADJ" if "~" in form else "NOUN"))
        feats = {}
        if "~" in form:
            plural, feminine = setting["p"][1] == "p", setting["g"] == "f"
            form = form.replace("~", AGREEMENT[self._language][2 * plural + feminine])
            feats = {"Gender": "Fem" if feminine else "Masc", "Number": "Plur" if plural else "Sing"}
        if label != role and (label or body.startswith("^")):
            role, upos = label, _UPOS_OF_LABEL.get(label, "PRON" if upos == "DET" else upos)
        upos, _, pronoun_type = (tag or upos).partition(".")
        # A tag on a bare word makes it the head, whatever its usual role.
        role = label if tag else role
        usual = self._usual.get((form.lower(), upos))
        unknown = dict.fromkeys(
            ("Gender", "Number", "PronType", "Definite") if upos in _INFLECTED else (), UNKNOWN
        )
        feats = feats or (dict(usual.feats) if usual else unknown)
        feats |= {"PronType": pronoun_type} if pronoun_type else {}
        lemma = usual.lemma if usual else UNKNOWN
        return Node(form, lemma, upos, feats, "" if role == "-" else role, enclitic=body.startswith("+"))

    def _written(self, tree: Tree) -> Tree:
        """Apply the contractions, and decide where spaces go."""
        done: Tree = []
        for node in tree:
            chance, forms = self._joins.get((done[-1].form.lower(), node.form), (0, [])) if done else (0, [])
            if self._random.random() < chance and (len(forms) > 1 or node.upos == "DET"):
                done[-1].form = forms[0]
                if len(forms) == 1:
                    continue
                node.form, node.enclitic = forms[1], node.enclitic or "'" in forms[1]
            done.append(node)
        if self._language == "es":
            _accent_hosts(done)
        quoting = False
        for node, after in pairwise(done):
            quoting ^= node.form == '"'
            opens = node.form in "¿¡" or (node.form == '"' and quoting)
            closes = after.form in ",.?!:" or (after.form == '"' and quoting)
            node.space = not (opens or closes or after.enclitic or node.form.endswith("'"))
        return done


def _accent_hosts(tree: Tree) -> None:
    """Write the accent that a Spanish verb takes before enclitics: "mirándome", "dárselo"."""
    for index, (verb, after) in enumerate(pairwise(tree)):
        if verb.upos != "VERB" or not after.enclitic:
            continue
        two = any(node.enclitic for node in tree[index + 2 : index + 3])
        if two or verb.feats.get("VerbForm") != "Inf":
            stressed = _LAST_VOWEL if verb.feats.get("VerbForm") == "Inf" else _VOWEL_BEFORE_LAST
            verb.form = stressed.sub(lambda vowel: normalize("NFC", vowel[0] + "\u0301"), verb.form)


def _words(treebank: list[Tree]) -> Iterator[tuple[Tree, Node]]:
    return ((tree, node) for tree in treebank for node in tree)


def _attached(nodes: Tree, label: str) -> Tree:
    """Attach a phrase's unattached words to its head, unless that is an auxiliary or a copula."""
    heads = [node for node in nodes if not node.dep]
    if len(heads) != 1:
        raise ValueError(f"{len(heads)} heads in {label}: {' '.join(node.form for node in nodes)}")
    heads[0].dep = label
    if label in _FUNCTION_VERBS:
        heads[0].upos = "AUX"
    else:
        for node in nodes:
            if node.head is None and node is not heads[0]:
                node.head = heads[0]
    return nodes


def _alternative(line: str) -> Alternative:
    parts = _ALTERNATIVE.fullmatch(line)
    assert parts
    conditions = (condition.split("=") for condition in (parts["guard"] or "").split())
    guard = {key: values.split("|") for key, values in conditions}
    return Alternative(
        float(parts["weight"] or 1), guard, [] if parts["items"] == "-" else _items(parts["items"])
    )


@cache
def _items(text: str) -> list[str]:
    """Split at the spaces outside brackets."""
    items: list[str] = []
    for piece in text.split():
        if items and items[-1].count("[") > items[-1].count("]"):
            items[-1] += f" {piece}"
        else:
            items.append(piece)
    return items


@cache
def _parts(item: str) -> tuple[str, str, str, list[list[str]]]:
    parts = _ITEM.fullmatch(item)
    assert parts
    changes = [change.split("=") for change in parts["set"].split(",")] if parts["set"] else []
    return parts["chance"], parts["label"] or "", parts["body"], changes
