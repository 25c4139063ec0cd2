"""Words a relation so that it reads alone: "I –take→ 50 mg of sertraline".

The wording is the clause as said, less its hesitations, and with names for pronouns. Words are taken away and
never picked out, so a particle, a negation or a second verb stays even where the parse is wrong.
"""

from collections.abc import Mapping, Sequence, Set
from itertools import dropwhile, groupby, takewhile
from operator import attrgetter

from msgspec.structs import replace

from graphcore.extract.acts import FORMULAS
from graphcore.extract.analysis import TurnAnalysis
from graphcore.extract.arguments import amount_of, relative_word, subject_word
from graphcore.extract.clauses import Clause
from graphcore.extract.null_subjects import agreement_of
from graphcore.extract.participants import Ids, Other
from graphcore.extract.statements import Statement, others_named, within
from graphcore.extract.tree import ASIDES, CONTENT, Node, Tree
from graphcore.model.personal import is_person_or_pet

LONGEST_REPEAT = 3
"""In words: "in the, in the kitchen"."""
_IN_VERB_GROUP = ("AUX", "ADV", "PART", "PRON")
_BEFORE_NOUN = ("det", "amod", "nummod", "compound", "nmod", "flat")
_JOINING = ("PUNCT", "CCONJ", "SCONJ")
_CONNECTING = {"consequence", "contrast", "simultaneous"}
_DESCRIBING = ("acl", "case", "nummod")
"""A subject with one of these says more than its name: "two of my sisters"."""


def worded(statement: Statement, top: Clause, analysis: TurnAnalysis) -> Statement:
    """The statement with its wording. `top` is the main clause among its words: "I WANT to leave"."""
    tree, subjects = analysis.tree, analysis.participants.subjects(statement.clause)
    clause = top if analysis.participants.subjects(top) == subjects else statement.clause
    words = statement.words if clause is top else within(clause, statement.words)
    others = others_named(statement.clause, words, analysis)
    subject, subject_words = _subject(clause, words, subjects, analysis)
    words = fluent([word for word in words if word not in subject], tree, keep=clause.node)

    participants, named = {other.node for other in others}, _named(others, words, subjects, analysis)
    fronted, words = _split_at_verb(words, clause, participants)
    end = _end_of_predicate(words, clause, participants)
    predicate, rest = words[:end], words[end:]
    if not any(word.upos in CONTENT or word.timed or word in named for word in fronted):
        fronted = []
    # A clitic stays with its verb, and a relative clause's noun lies outside it.
    elsewhere = [one for word, ids in named.items() if word not in (*rest, *fronted) for one in ids]
    parts = (
        elsewhere if len(participants) == 1 else [],
        _pieces(rest, named, tree),
        _pieces(fronted, named, tree),
    )
    negator = tree.grammar.answering.negator if _is_denied_elsewhere(statement, analysis) else ""
    return replace(
        statement,
        subject_words=subject_words,
        predicate=f"{negator} {_spelt_out(predicate, tree)}".strip(" ,;:"),
        complement=tuple(piece for part in parts if part for piece in (",", *part))[1:],
    )


def _is_denied_elsewhere(statement: Statement, analysis: TurnAnalysis) -> bool:
    """Whether the word that denies it lies outside its own: "I don't think HE CARES"."""
    is_denied = statement.stance.negated and analysis.stances.of(statement.clause).negated
    ends = any(clause.frame in ("stop", "fail", "deny") for clause in analysis.clauses_among(statement.words))
    return is_denied and not (ends or any(word.cues & {"negation", "without"} for word in statement.words))


def _subject(
    clause: Clause, words: list[Node], subjects: Ids, analysis: TurnAnalysis
) -> tuple[set[Node], str]:
    """The words of the clause's subject, and their text unless the subjects' names say it better."""
    tree, word, speaker = clause.tree, subject_word(clause), analysis.voice.speaker
    pronoun = word and tree.pronoun(word)
    form = pronoun or agreement_of(clause)
    we = tree.grammar.we if subjects == (speaker,) and form and form.person == 1 and form.plural else ""
    phrase = {
        part
        for one in words
        if _names_subject(one, clause, subjects, analysis)
        for part in (one, *one.kids("det", "nmod:poss"))
    }
    if word is None:
        return phrase, we
    stands_in = pronoun or word is relative_word(clause)
    meant = analysis.referents.mentions.get(word.index, ())
    if subjects and not stands_in and set(subjects).isdisjoint(meant) and word.index > clause.node.index:
        return phrase, we  # The tagger overruled the tree, which took an object for the subject.
    said = sorted(set(word.subtree()).intersection(words), key=attrgetter("index"))
    entities = filter(None, map(analysis.linker.get, subjects))
    is_named = all(
        is_person_or_pet(one) and one.owner_id in (None, speaker) and one.id in meant for one in entities
    )
    is_described = any(part.rel in _DESCRIBING or "negation" in part.cues for part in said)
    as_said = not subjects or is_described or not (stands_in or is_named)
    return {*phrase, *said}, _spelt_out(fluent(said, tree, keep=word), tree) if as_said else we


def _names_subject(word: Node, clause: Clause, subjects: Ids, analysis: TurnAnalysis) -> bool:
    """Whether the word means the subject, however it was parsed: "my BOSS, HE shouts"."""
    if not subjects or word.index >= clause.node.index or word.preposition or clause.tree.is_clitic(word):
        return False
    is_pronoun = word.rel == "nsubj" and word.head is clause.node and clause.tree.pronoun(word)
    return bool(is_pronoun) or (
        word.dep != "nmod:poss" and analysis.referents.mentions.get(word.index) == subjects
    )


def _named(others: list[Other], words: list[Node], subjects: Ids, analysis: TurnAnalysis) -> dict[Node, Ids]:
    """The words that read better as names: pronouns, and a noun that lies outside the words."""
    named: dict[Node, Ids] = {}
    for other in others:
        node, entity = other.node, analysis.linker.get(other.entity_id)
        is_known = (
            entity and entity.kind != "unresolved" and entity.id not in (*subjects, analysis.voice.speaker)
        )
        if is_known and (analysis.tree.pronoun(node) or node not in words):
            named[node] = (*named.get(node, ()), other.entity_id)
    return named


def fluent_words(words: Sequence[Node], tree: Tree) -> str:
    """Some words as they would be written, without fillers, repeats and false starts."""
    keep = next((word for word in words if word.upos in CONTENT and not word.broken), words[0])
    return _spelt_out(fluent(words, tree, keep), tree)


def fluent(words: Sequence[Node], tree: Tree, keep: Node) -> list[Node]:
    """The words without fillers, repeats and false starts, or whatever joins them to the clauses around."""
    kept = [word for word in words if word is keep or not is_filler(word)]
    kept = without_repeats(kept, keep)
    present = set(kept)
    kept = [
        word
        for word in kept
        if word.upos != "PUNCT" or present.issuperset(tree.nodes[max(0, word.index - 1) : word.index + 2])
    ]
    kept = list(dropwhile(lambda word: word is not keep and _only_joins(word, tree), kept))
    while kept and kept[-1] is not keep and _dangles(kept[-1]):
        kept.pop()
    return kept


def _spelt_out(words: Sequence[Node], tree: Tree) -> str:
    """The words with no capital that only opened the sentence, and with "am" for an opening "'m"."""
    if not words:
        return ""
    first, space, rest = tree.said([*words]).replace("’", "'").partition(" ")
    if words[0].upos != "PROPN" and first.istitle() and first != tree.grammar.self_name:
        first = first.lower()
    bare = first.lower().lstrip("'")
    return tree.grammar.contractions.get(f"{bare} {words[0].lemma}", first) + space + rest


def is_filler(word: Node) -> bool:
    if word.broken:
        return True
    in_set_phrase = bool(word.cues.intersection(FORMULAS))
    if word.upos in (*CONTENT, "AUX") or "negation" in word.cues:
        return in_set_phrase and word.rel in ("parataxis", *ASIDES)
    follows_head = in_set_phrase and word.head is not None and word.head.cues & word.cues
    return word.upos == "INTJ" or word.rel in ASIDES or bool(follows_head and is_filler(word.head or word))


def without_repeats(words: list[Node], keep: Node | None = None) -> list[Node]:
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


def _only_joins(word: Node, tree: Tree) -> bool:
    joins = word.upos in _JOINING or word.rel == "mark" or word.cues & _CONNECTING
    return bool(joins or word.form in tree.grammar.relatives) and not word.cues & {"negation", "without"}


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


def _pieces(words: list[Node], named: Mapping[Node, Sequence[str]], tree: Tree) -> list[str]:
    """The words as stretches of text, and entity ids in the place of those that are `named`."""
    inner = [place for place, word in enumerate(words) if word.upos not in ("PUNCT", "CCONJ")]
    words = words[inner[0] : inner[-1] + 1] if inner else []
    pieces: list[str] = []
    for ids, run in groupby(words, named.get):
        stretch = list(run)
        opens_sentence = stretch[0].index == tree.parse.sentences[stretch[0].sentence][0]
        pieces += ids or [_spelt_out(stretch, tree) if opens_sentence else tree.said(stretch)]
    return pieces
