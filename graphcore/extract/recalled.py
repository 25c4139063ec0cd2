"""Finds the occasion that a telling only presupposes, so that the story takes it for a retelling."""

from graphcore.extract.annotated_turn import ANCHOR_PARTS, AnnotatedTurn
from graphcore.extract.grammar import grammar_of, tables_of
from graphcore.extract.lexicon.vocabulary import story_words
from graphcore.model.parse import ROOT, Word
from graphcore.model.personal import Relation
from graphcore.model.text import fold


def find_recalled(annotated: AnnotatedTurn, span: range) -> tuple[str, ...]:
    """The occasion that the span takes as known, if it tells of no other: "I still think of WHEN I FELL".

    It is given as the term of its verb or noun, and then the ids of those who take part in it.
    """
    words = annotated.words
    clauses = (time.anchor_word for time in annotated.times if time.anchor_word is not None)
    occasions = [one for one in clauses if one in span and _is_past_clause(annotated, one)]
    since = story_words(annotated.parse.language).since
    markers = (words[index] for index in span if fold(words[index].lemma) in since)
    governed = (word.head if word.upos == "ADP" else _next_noun(annotated, word) for word in markers)
    occasions += [one for one in governed if one in span and words[one].upos == "NOUN"]
    occasions = [
        one for one in occasions if annotated.meanings[one].tells and one not in annotated.indefinite
    ]
    happened = (one for one in annotated.relations_in(span) if _is_an_act(annotated, one))
    if not occasions or any(one.word not in occasions for one in happened):
        return ()
    # What came "two years after the fall" is not the fall.
    is_counted = any(time.start in span and time.match.find("length") for time in annotated.times)
    if is_counted and any(one.word not in occasions for one in annotated.relations_in(span)):
        return ()
    index = occasions[0]
    parts = (one for one in span if words[one].head == index and words[one].dep.startswith(ANCHOR_PARTS))
    relation = annotated.relation_at.get(index)
    named = [key for one in parts for key in annotated.mentions.get(one, ())]
    return annotated.meanings[index].term, *dict.fromkeys((*(relation.subjects if relation else ()), *named))


def _is_past_clause(annotated: AnnotatedTurn, index: int) -> bool:
    relation, word = annotated.relation_at.get(index), annotated.words[index]
    return word.upos == "VERB" and (
        relation.tense == "past" if relation else word.feats.get("Tense") == "Past"
    )


def _next_noun(annotated: AnnotatedTurn, adverb: Word) -> int:
    """The head of the word after it: "después DE la caída"."""
    following = annotated.at(adverb.end)
    return annotated.words[following].head if following < len(annotated.words) else ROOT


def _is_an_act(annotated: AnnotatedTurn, relation: Relation) -> bool:
    """Whether it tells of something that was done or befell, and not of a state or a thought."""
    lemma, language = fold(relation.lemma), annotated.parse.language
    grammar = grammar_of(language)
    is_state = (
        annotated.words[relation.word].upos != "VERB"
        or lemma in grammar.stative - grammar.having
        or tables_of(language).frame.get(lemma) in ("think", "know", "fear", "dream")
    )
    return relation.status == "happened" and relation.tense == "past" and not (is_state or relation.habitual)
