"""What grammar alone makes of a turn, before the tagger reads it and before words are linked to entities."""

from graphcore.extract.arguments import subject_word
from graphcore.extract.clauses import Clause, find_clauses
from graphcore.extract.noun_phrases import is_person
from graphcore.extract.null_subjects import agreement_of
from graphcore.extract.predicates import event_named_by
from graphcore.extract.quotes import attribution, find_quotes
from graphcore.extract.repairs import repair
from graphcore.extract.stance import Stances
from graphcore.extract.tree import VERBAL, Tree
from graphcore.model.parse import Parse
from graphcore.time.find import find_times
from graphcore.time.settings import TimeSettings

_SPEAKER = "speaker"


class Syntax:
    """A turn's tree, with its time expressions and its clauses."""

    def __init__(self, parse: Parse, settings: TimeSettings) -> None:
        self.tree = tree = Tree(parse)
        self.expressions = find_times(parse, settings)
        for expression in self.expressions:
            for node in tree.nodes[expression.start : expression.end]:
                node.timed = True
        anchors = (tree.nodes[time.anchor_word] for time in self.expressions if time.anchor_word is not None)
        self.anchors = {
            word.index
            for word in anchors
            if word.upos in VERBAL or word.kids("cop") or event_named_by(word, tree)
        }
        """The indexes of the words that times count from. Only life events count, and not "after dinner"."""
        repair(tree)
        self.clauses = find_clauses(tree, self.anchors)

    def rough_stances(self) -> Stances:
        """The clauses' stances, as far as they can be told with no more of a subject than its kind."""
        quoted = find_quotes(self.tree, self.clauses)

        def subjects(clause: Clause) -> tuple[str, ...]:
            kind = subject_kind(clause)
            return (kind,) if kind else subjects(clause.parent) if clause.parent else ()

        return Stances(
            _SPEAKER, subjects, lambda clause: (None,) if clause in quoted or attribution(clause) else None
        )


def subject_kind(clause: Clause) -> str:
    """What sort of subject the clause's own words give it. Empty if it has neither one nor a finite verb."""
    word, agreement = subject_word(clause), agreement_of(clause)
    if word is None:
        if agreement is None:
            return ""
        if agreement.person == 1 and agreement.sure:
            return _SPEAKER
        return f"null {agreement.person if agreement.sure else 'unsure'} {agreement.plural}"
    if pronoun := clause.tree.pronoun(word):
        return _SPEAKER if pronoun.person == 1 else f"{pronoun.refers_to} {pronoun.person} {pronoun.plural}"
    return f"{'person' if is_person(word, clause.tree) else 'thing'} {word.feat('Number')}"
