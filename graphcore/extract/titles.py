"""A telling's title: one short clause of the teller's own that stands alone, such as "I married Derek".

Words are only taken away, and a pronoun may give way to a name, so a denial or a fear stays one. The time is
left out, since it is shown beside the title and may be corrected.
"""

from collections.abc import Sequence
from itertools import takewhile
from typing import NamedTuple

from graphcore.extract.annotated_turn import NOMINAL, AnnotatedTurn
from graphcore.extract.summary import attributed
from graphcore.extract.tree import VERBAL, Node, Tree
from graphcore.extract.wording import fluent, is_filler
from graphcore.model.personal import Relation

SHORT, LONGEST = 9, 14
"""In words. A clause is cut to the first length if it can be, and is no title if it exceeds the second."""
MOST_CLAUSES = 6
"""Only so many of a telling's first clauses are tried, besides its core."""

CORE, OPENING, CONTENT_WORD, NAMES_EVENT = 1.0, 0.7, 0.5, 1.0
"""What a clause gains. Up to `ENOUGH_CONTENT` content words count."""
ENOUGH_CONTENT = 3
UNEXPLAINED, NO_SUBJECT, NOT_PAST, NOT_A_FACT, EXTRA_WORD = 1.2, 1.5, 0.8, 0.6, 0.2
"""What it loses."""
LEAST_SCORE = 0.7
"""A telling with no clause as good as this has no title."""

_OTHER_CLAUSES = ("conj", "parataxis", "advcl", "cc", "mark")
_ESSENTIAL = ("nsubj", "csubj", "obj", "iobj", "expl", "aux", "cop", "xcomp", "ccomp", "compound")
_OPTIONAL = ("obl", "nmod", "acl", "advcl", "appos", "conj", "parataxis")
_BREAKS = frozenset(",;:.!?()—–…") | {"--", "..."}


class _Title(NamedTuple):
    score: float
    text: str


def title_of(annotated: AnnotatedTurn, tree: Tree, span: range, core: Relation | None) -> str:
    """The best of the span's main clauses, cut short. Empty if none of them stands alone."""
    heads = [node for node in tree.nodes[span.start : span.stop] if _heads_clause(node, annotated)]
    main = tree.nodes[core.word] if core else None
    while main and main.head and main.rel in ("xcomp", "ccomp"):
        main = main.head
    titles = []
    for head in dict.fromkeys([*heads[:MOST_CLAUSES], *([main] if main in heads else [])]):
        if head and (words := _clause(head, annotated, tree, span)):
            score, text = _judged(head, words, annotated, tree)
            titles.append(_Title(score + CORE * (head is main) + OPENING * (head is heads[0]), text))
    best = max(titles, key=lambda title: title.score, default=None)
    return best.text if best and best.score >= LEAST_SCORE else ""


def _heads_clause(node: Node, annotated: AnnotatedTurn) -> bool:
    """Whether it is the predicate of a clause that is asserted by itself, and is no question."""
    if not (node.upos in VERBAL or node.kids("cop")) or node.broken or node.index in annotated.timing:
        return False
    if node.feat("VerbForm") in ("Ger", "Inf") and not any(
        aux.feat("VerbForm") == "Fin" for aux in node.kids("aux")
    ):
        return False
    relation = annotated.relation_at.get(node.index)
    is_fact = relation is not None and relation.status == "happened" and node.rel in ("advcl", "ccomp")
    is_question = "?" in annotated.words[annotated.sentence_of(node.index)[-1]].text
    return not is_question and (annotated.is_main(node.index) or (is_fact and bool(node.kids("nsubj"))))


def _clause(head: Node, annotated: AnnotatedTurn, tree: Tree, span: range) -> list[Node]:
    """The clause's own words, less its time, its fillers and as many last phrases as make it short."""
    others = (kid for kid in head.kids(*_OTHER_CLAUSES) if kid.rel != "advcl" or not _completes(kid, head))
    elsewhere = {node for kid in others for node in kid.subtree()}
    own = sorted((node for node in head.subtree() if node not in elsewhere), key=lambda node: node.index)
    own = [node for node in own if node.index in span and not _is_time(node, head, annotated)]
    if head not in own:
        return []
    verb = min(node.index for node in (head, *head.kids("aux", "cop")))
    before = _opening(head, [node for node in own if node.index < verb])
    end = _break_after(head, own, tree)
    after = [node for node in own if verb <= node.index < end]
    words = fluent([*before, *(node for node in after if node.form not in _BREAKS)], tree, keep=head)
    if len(words) > SHORT and (cuts := _phrase_starts(words, head, tree)):
        words = fluent(words[: max(cuts[0], *(cut for cut in cuts if cut <= SHORT), 0)], tree, keep=head)
    is_denial_lost = any("negation" in kid.cues and kid not in words for kid in head.children)
    is_cut_off = words[-1] is not head and words[-1].upos in ("AUX", "DET", "PART")
    return [] if len(words) > LONGEST or is_denial_lost or is_cut_off else words


def _break_after(head: Node, own: Sequence[Node], tree: Tree) -> int:
    """The index of the first stop or comma after the verb. Commas round a filler do not count."""
    for node in tree.nodes[head.index + 1 : own[-1].index]:
        beside = tree.nodes[node.index - 1], tree.nodes[node.index + 1]
        if node.form in _BREAKS and not (node.form == "," and any(map(is_filler, beside))):
            return node.index
    return own[-1].index + 1


def _completes(clause: Node, head: Node) -> bool:
    """Whether an adverbial clause is a bare verb that follows its own: "I went TO SEE the sea"."""
    return clause.index > head.index and clause.feat("VerbForm") == "Inf" and not clause.kids("nsubj", "aux")


def _is_time(node: Node, head: Node, annotated: AnnotatedTurn) -> bool:
    """Whether it is in a phrase that only says when. A subject or an object is not: "I spent A YEAR"."""
    phrases = [*takewhile(lambda above: above is not head, (node, *node.ancestors()))]
    timed = (one.index for one in phrases if one.rel in _ESSENTIAL and one.index in annotated.timing)
    is_essential = any(
        index - 1 not in annotated.timing or annotated.words[index - 1].upos != "ADP" for index in timed
    )
    if is_essential or "negation" in node.cues:
        return False
    optional = (one for one in phrases if one.rel in ("obl", "nmod", "advmod"))
    marks = (word for one in optional for word in (one, *one.kids("case")))
    return any(word.index in annotated.timing for word in (node, *marks))


def _opening(head: Node, words: Sequence[Node]) -> list[Node]:
    """Of the words before the verb, those that it needs: its subject, a fronted object, a negation."""
    subject = min((kid.index for kid in head.kids("nsubj")), default=head.index)
    needed = (
        kid
        for kid in head.children
        if kid.rel in (*_ESSENTIAL, "dislocated")
        or "negation" in kid.cues
        or (kid.upos == "PRON" and not kid.preposition)
        or (kid.rel == "advmod" and kid.index > subject)
        or (kid.rel in ("obl", "nmod") and len(head.kids("obj", "obl", "xcomp", "ccomp")) == 1)
    )
    kept = {node for kid in needed for node in kid.subtree()}
    return [node for node in words if node in kept and node.form not in _BREAKS]


def _phrase_starts(words: Sequence[Node], head: Node, tree: Tree) -> list[int]:
    """The places at which the clause can end: before a phrase that it can do without, but not its first."""
    place_of = {node: place for place, node in enumerate(words)}
    nouns = (place for node, place in place_of.items() if node.upos in NOMINAL and node.index >= head.index)
    first_noun = next(nouns, len(words))
    starts = {
        min(place_of[part] for part in node.subtree() if part in place_of)
        for node in words
        if node.rel in _OPTIONAL and node is not head and node.preposition not in tree.grammar.of
    }
    denials = [place for place, node in enumerate(words) if node.cues & {"negation", "without"}]
    return sorted(place for place in starts if place > max([first_noun, *denials]))


def _judged(head: Node, words: Sequence[Node], annotated: AnnotatedTurn, tree: Tree) -> _Title:
    """Write the words, with a name for a subject "he" or "she", and score how well they stand alone."""
    text, unexplained = _spaced(words, annotated), 0
    for place, node in enumerate(words):
        pronoun = tree.pronoun(node)
        if node.upos == "PRON" and node.feat("PronType") == "Dem":
            unexplained += 1
        if not pronoun or pronoun.person != 3 or pronoun.reflexive or node.upos != "PRON":
            continue
        if place == 0 and node.rel == "nsubj" and (name := _name_of(node, annotated)):
            text = name + text.removeprefix(node.word.text)
        elif node.dep != "nmod:poss" and not any(one.upos in NOMINAL for one in words[:place]):
            unexplained += 1
    verbs = [*head.kids("aux", "cop"), head]
    is_first_person = any(verb.feat("Person") == "1" for verb in verbs)
    has_subject = any(kid in words for kid in head.kids("nsubj", "expl"))
    if tree.grammar.null_subjects:
        has_subject = has_subject or is_first_person
    elif not (has_subject or words[0].index == annotated.sentence_of(head.index).start):
        unexplained += 1  # Only a diary's style leaves the subject out: "Married in Leeds."
    relation = annotated.relation_at.get(head.index)
    score = (
        CONTENT_WORD * min(ENOUGH_CONTENT, sum(node.index in annotated.content for node in words))
        + NAMES_EVENT * any(annotated.named(node.index) for node in words)
        - UNEXPLAINED * unexplained
        - NO_SUBJECT * (not has_subject or len(words) == 1)
        - NOT_PAST * (not any(verb.feat("Tense") in ("Past", "Imp") for verb in verbs))
        - NOT_A_FACT * (relation is None or relation.status != "happened")
        - EXTRA_WORD * max(0, len(words) - SHORT)
    )
    text = text[:1].upper() + text[1:]
    names_teller = any(node.feat("Person") == "1" for node in words)
    return _Title(score, attributed(text, annotated.turn) if names_teller else text)


def _spaced(words: Sequence[Node], annotated: AnnotatedTurn) -> str:
    """The words as they were written. One that is half of a written word ("del") is given only once."""
    text, end = "", None
    for word in (node.word for node in words):
        if end is None or word.start >= end:
            gap = "" if end in (None, word.start) else " "
            text, end = text + gap + annotated.turn.text[word.start : word.end], word.end
    return text


def _name_of(pronoun: Node, annotated: AnnotatedTurn) -> str | None:
    """The name of whom a pronoun means, if this turn says it. Anyone from earlier is only a guess."""
    people = annotated.people.get(pronoun.index, [])
    return people[0].proper_name if len(people) == 1 and people[0].name in annotated.people_named else None
