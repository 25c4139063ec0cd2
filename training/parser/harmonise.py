"""Brings the treebanks to one scheme. What a treebank does not mark is left open, not taken as absent."""

from itertools import pairwise
from pathlib import Path
from typing import cast

from graphcore.language.morphology import morphology
from graphcore.language.scheme import FEATURES, LABELS, TAGS
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.text import fold
from training.parser.ancora import from_ancora
from training.parser.trees import UNKNOWN, Node, Tree, children, read_treebank, subtree

_RENAMED = {
    "advcl:relcl": "advcl",
    "list": "parataxis",
    "orphan": "dep",
    "goeswith": "dep",
}
_SUBTYPES = {"nsubj": "nsubj:pass", "aux": "aux:pass", "obl": "obl:agent", "acl": "acl:relcl"}
_NOMINAL = ("NOUN", "PROPN", "ADJ", "DET", "PRON", "NUM")


def training_trees(folder: Path) -> dict[Language, list[Tree]]:
    """Read every treebank in a folder."""
    trees: dict[Language, list[Tree]] = {language: [] for language in LANGUAGES}
    for path in sorted(folder.glob("*.conllu.xz")):
        language = cast(Language, path.name[:2])
        treebank = read_treebank(path)
        trees[language] += harmonised(from_ancora(treebank) if "ancora" in path.name else treebank, language)
    return trees


def harmonised(treebank: list[Tree], language: Language) -> list[Tree]:
    used = {node.dep for tree in treebank for node in tree}
    unmarked = {label: f"{label}|{subtype}" for label, subtype in _SUBTYPES.items() if subtype not in used}
    has_features = any(node.feats for tree in treebank for node in tree)
    has_spacing = not all(node.space for tree in treebank for node in tree)
    for tree in treebank:
        if not has_spacing:
            _restore_spacing(tree, language)
        for node in tree:
            if node.dep.endswith("subj:outer"):
                _promote_copula(tree, node)
            elif node.dep == "reparandum":
                _take_back(tree, node)
        for node in tree:
            _relabel(node, language)
            if language == "es":
                _spanish_relative(tree, node)
            node.dep = unmarked.get(node.dep, node.dep)
        for node in tree:
            if not has_features:
                node.lemma, node.feats = UNKNOWN, dict.fromkeys(FEATURES, UNKNOWN)
            elif node.upos in ("VERB", "AUX"):
                _verb_features(node, language)
            _open_features(node, language)
    return treebank


def _restore_spacing(tree: Tree, language: Language) -> None:
    """Close up the contractions and stops of a treebank that puts a space after every word."""
    rules = morphology(language)
    for node, after in pairwise(tree):
        contracted = after.form in rules.suffixes or fold(node.form + after.form) in rules.fused
        node.space = not (contracted or after.form[0] in ",.?!")


def _take_back(tree: Tree, reparandum: Node) -> None:
    """Annotate a false start as `disfluency.py` does."""
    words = subtree(tree, reparandum)
    repair = next(iter(tree[tree.index(words[-1]) + 1 :]), reparandum.head)
    for node in words:
        node.head = repair
        if node.upos != "PUNCT":
            node.upos, node.dep, node.feats = "X", "dep", {}


def _promote_copula(tree: Tree, subject: Node) -> None:
    """Make "is" the head in "my fear is that he leaves", so that no clause has two subjects."""
    clause = subject.head
    if not (clause and (copulas := children(tree, clause, "cop"))):
        return
    copula = copulas[0]
    for node in children(tree, clause):
        if tree.index(node) < tree.index(copula) or (node is tree[-1] and node.upos == "PUNCT"):
            node.head = copula
    copula.head, copula.dep = clause.head, clause.dep
    clause.head, clause.dep = copula, "ccomp"


def _relabel(node: Node, language: Language) -> None:
    rules, form = morphology(language), fold(node.form)
    if language != "en" and node.dep in ("det", "det:poss", "amod", "nmod") and form in rules.possessives:
        if node.feats.get("Poss") or node.dep.startswith("det"):
            node.dep, node.upos = "det:poss", "DET"
    elif language == "es" and node.upos == "PRON" and form in rules.enclitics.last:
        if node.dep == "compound:prt":
            node.dep = "expl"
        elif node.dep == "obl:arg":
            # GSD calls nearly every first- and second-person clitic a dative.
            node.dep = "iobj" if node.feats.get("Person") == "3" else "iobj|obj|expl"
    node.dep = _RENAMED.get(node.dep, node.dep)
    if node.dep not in LABELS and "|" not in node.dep:
        node.dep = node.dep.partition(":")[0]


def _spanish_relative(tree: Tree, node: Node) -> None:
    """Give the relative "que" its role in the clause. The GSD treebank tags it as a conjunction."""
    verb = node.head
    if not (verb and verb.dep.endswith("acl:relcl") and node.dep == "mark" and fold(node.form) == "que"):
        return
    node.upos, node.feats = "PRON", {"PronType": "Rel"}
    if children(tree, verb, "case") or children(tree, verb, "mark")[0] is not node:
        node.upos, node.dep = UNKNOWN, "obl|obj|nsubj|mark"
    elif children(tree, verb, "nsubj") or verb.feats.get("Person") in ("1", "2"):
        node.dep = "obj|obl"
    else:
        node.dep = (
            "nsubj|nsubj:pass" if children(tree, verb, "obj", "cop", "expl") else "nsubj|nsubj:pass|obj"
        )


def _verb_features(node: Node, language: Language) -> None:
    feats = node.feats
    if feats.get("Aspect") == "Imp" and feats.get("Tense") == "Past":
        feats["Tense"] = "Imp"
    if "VerbForm" not in feats:
        plain = "Ger" if fold(node.form).endswith("ndo") else "Inf"
        feats["VerbForm"] = "Fin" if "Mood" in feats else "Part" if "Tense" in feats else plain
    if feats.get("Mood") in ("Cnd", "Imp"):
        feats.pop("Tense", None)
    if feats["VerbForm"] == "Part" and language != "en":
        feats.setdefault("Tense", "Past")
    if feats["VerbForm"] == "Part" and feats.get("Tense") == "Pres" and language == "en":
        feats["VerbForm"] = "Ger"
        del feats["Tense"]
    if feats.get("Mood") in ("Ind", "Sub"):
        node.feats = dict.fromkeys(("Person", "Number", "Tense"), UNKNOWN) | feats


def _open_features(node: Node, language: Language) -> None:
    """Mark as unknown the features that a word should have but the treebank does not give."""
    expected = []
    if language != "en" and (node.upos in _NOMINAL or node.feats.get("VerbForm") == "Part"):
        expected += ["Gender", "Number"]
    if node.upos in ("DET", "PRON"):
        expected += ["PronType", "Person"]
    if node.feats.get("PronType") == "Art":
        expected += ["Definite"]
    given = {
        name: value if value in TAGS[name] else UNKNOWN
        for name, value in node.feats.items()
        if name in FEATURES
    }
    node.feats = dict.fromkeys(expected, UNKNOWN) | given
