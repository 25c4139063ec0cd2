"""The antecedent ranker: a small trained network that judges whom "she" or an unspoken subject means.

It scores each individual who was mentioned lately, beside three other options: the speaker, a person who is
not known, and nobody in particular. `training/antecedents.py` trains it on the subjects of labelled facts.
"""

from collections.abc import Sequence
from functools import cache
from math import exp, log1p
from typing import NamedTuple

import numpy as np
from msgspec import Struct

from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Pronoun
from graphcore.extract.lexicon.people import is_kin
from graphcore.extract.null_subjects import agreement_of, is_impersonal
from graphcore.extract.salience import Candidate, Salience
from graphcore.extract.tagger import Subject
from graphcore.extract.tree import Node
from graphcore.language.files import Weights, read_weights
from graphcore.language.scheme import Floats
from graphcore.model.ids import SELF
from graphcore.model.personal import Entity

RANKER = "antecedents"
SPEAKER, NOBODY, STRANGER = OPTIONS = ("speaker", "nobody", "stranger")
"""The options that are no candidate. `NOBODY` covers things, and `STRANGER` is a person who is not known."""
TAGGER_WEIGHT = 0.8
"""The power of the tagger's probability for an option's kind, by which the ranker's is multiplied.

It is no feature, because the tagger is too sure of the sessions on which both were trained.
"""
TAGGER_DOUBT = 0.02
"""Added to each of those probabilities, so that the tagger rules nothing out."""


class Anaphor(Struct, frozen=True):
    """A third-person singular pronoun, or the verb of a clause whose subject is not spoken."""

    word: Node
    pronoun: Pronoun
    """With no forms if the subject is not spoken."""
    excluded: tuple[str, ...]
    """Those whom grammar rules out."""
    clause: Clause | None = None
    """The clause of which it is the subject."""
    above: tuple[str, ...] = ()
    """The subjects of the clause that this one depends on."""


class Choice(NamedTuple):
    """What the ranker is asked. The rows of `features` are the `options`, and then the `candidates`."""

    word: Node
    options: tuple[str, ...]
    candidates: list[Entity]
    features: Floats


class _OptionFeatures(NamedTuple):
    """An age is in clauses. Counts and distances are given as logarithms."""

    rivals: float = 0
    """The candidates that were mentioned later."""
    is_speaker: bool = False
    is_nobody: bool = False
    is_stranger: bool = False
    is_above: bool = False
    is_last_subject: bool = False
    age: float = 0
    turns_back: float = 0
    mentions: float = 0
    times_subject: float = 0
    age_as_subject: float = 0
    ended_as_subject: bool = False
    only_an_owner: bool = False
    asked_about: bool = False
    met_the_speaker: bool = False
    same_gender: bool = False
    other_gender: bool = False
    is_animal: bool = False
    is_generic: bool = False
    is_kin: bool = False
    is_named: bool = False
    is_the_patients: bool = False
    died: bool = False
    named_in_turn: bool = False
    words_back: float = 0
    named_just_before: bool = False
    is_dislocated: bool = False


class _AnaphorFeatures(NamedTuple):
    is_spoken: bool
    has_gender: bool
    opens_turn: bool
    candidates: float
    follows_stranger: bool
    follows_thing: bool
    verbs_mark_person: bool = False
    is_finite: bool = True
    is_surely_third: bool = True
    looks_first: bool = False
    is_past: bool = False
    is_copular: bool = False
    is_impersonal: bool = False
    is_conjunct: bool = False
    is_complement: bool = False
    reports: bool = False
    affects_speaker: bool = False
    affects_another: bool = False


FEATURES = _OptionFeatures._fields + _AnaphorFeatures._fields


def describe_choice(anaphor: Anaphor, salience: Salience, speaker: str) -> Choice:
    """List whom the anaphor could mean, with the features of each."""
    clause, pronoun = anaphor.clause, anaphor.pronoun
    agreement = agreement_of(clause) if clause else None
    ruled_out = (SPEAKER, NOBODY) if pronoun.forms else (SPEAKER,) if agreement and agreement.sure else ()
    options = tuple(option for option in OPTIONS if option not in ruled_out)
    candidates = salience.candidates(pronoun, anaphor.excluded)
    last_subjects = salience.last_subjects()
    nearest = salience.nearest(pronoun, anaphor.excluded)
    shared = _anaphor_features(anaphor, len(candidates), nearest[0] if nearest else None)
    rows = [
        _OptionFeatures(
            is_speaker=option == SPEAKER,
            is_nobody=option == NOBODY,
            is_stranger=option == STRANGER,
            is_above=speaker in anaphor.above,
            is_last_subject=speaker in last_subjects,
        )
        for option in options
    ]
    rows += [_candidate_features(one, candidates, anaphor, last_subjects) for one in candidates]
    features = np.array([row + shared for row in rows], dtype=np.float32)
    return Choice(anaphor.word, options, [one.entity for one in candidates], features)


def _candidate_features(
    candidate: Candidate, candidates: Sequence[Candidate], anaphor: Anaphor, last_subjects: tuple[str, ...]
) -> _OptionFeatures:
    """It reads no more of an entity than its `Traits`, which is what a replay compares."""
    entity, noun, gender = candidate.entity, candidate.noun, anaphor.pronoun.gender
    words_back = abs(anaphor.word.index - noun.index) if noun else 0
    return _OptionFeatures(
        rivals=log1p(sum(other.age < candidate.age for other in candidates)),
        is_above=entity.id in anaphor.above,
        is_last_subject=entity.id in last_subjects,
        age=log1p(candidate.age),
        turns_back=log1p(candidate.turns_back),
        mentions=log1p(candidate.mentions),
        times_subject=log1p(len(candidate.ages_as_subject)),
        age_as_subject=log1p(next(iter(candidate.ages_as_subject), 0)),
        ended_as_subject=candidate.age in candidate.ages_as_subject,
        only_an_owner=not candidate.mentions,
        asked_about=candidate.asked_about,
        met_the_speaker=candidate.met_the_speaker,
        same_gender=bool(gender) and entity.gender == gender,
        other_gender=bool(gender and entity.gender) and entity.gender != gender,
        is_animal=entity.kind == "animal",
        is_generic=entity.generic,
        is_kin=is_kin(entity.concept),
        is_named=bool(entity.proper_name),
        is_the_patients=entity.owner_id == SELF,
        died=entity.died,
        named_in_turn=noun is not None,
        words_back=log1p(words_back),
        named_just_before=0 < words_back <= 3,
        is_dislocated=bool(noun and anaphor.clause and noun.head is anaphor.clause.node),
    )


def _anaphor_features(anaphor: Anaphor, candidates: int, nearest: Entity | None) -> _AnaphorFeatures:
    follows_stranger = bool(nearest and nearest.kind == "unresolved")
    features = _AnaphorFeatures(
        is_spoken=bool(anaphor.pronoun.forms),
        has_gender=bool(anaphor.pronoun.gender),
        opens_turn=anaphor.word.unit == 0,
        candidates=log1p(candidates),
        follows_stranger=follows_stranger,
        follows_thing=bool(nearest and nearest.kind != "person") and not follows_stranger,
    )
    if (clause := anaphor.clause) is None:
        return features
    agreement, tree = agreement_of(clause), clause.tree
    objects = {one.person for one in map(tree.pronoun, clause.node.children) if one and one.clitic}
    return features._replace(
        verbs_mark_person=tree.grammar.verbs_mark_person,
        is_finite=agreement is not None,
        is_surely_third=bool(agreement and agreement.sure),
        looks_first=bool(agreement and agreement.person == 1),
        is_past=clause.tense == "past",
        is_copular=clause.copular,
        is_impersonal=is_impersonal(clause),
        is_conjunct=clause.link == "conjunct",
        is_complement=clause.link == "complement",
        reports=clause.frame == "say",
        affects_speaker=1 in objects,
        affects_another=3 in objects,
    )


@cache
def ranker_weights() -> Weights:
    return read_weights(RANKER)


def decide(choice: Choice, tagged: Subject) -> tuple[str, float]:
    """The likeliest option or candidate's id, and for a person the probability that it is no other one."""
    weights = ranker_weights()
    hidden = np.maximum(choice.features @ weights["hidden.weight"].T + weights["hidden.bias"], 0)
    scores: list[float] = (hidden @ weights["score.weight"][0]).tolist()
    top = max(scores)
    by_tagger = {SPEAKER: tagged.speaker, NOBODY: tagged.other}
    odds = {
        one: exp(score - top) * (by_tagger.get(one, tagged.person) + TAGGER_DOUBT) ** TAGGER_WEIGHT
        for one, score in zip((*choice.options, *(one.id for one in choice.candidates)), scores, strict=True)
    }
    kinds = {kind: odds.pop(kind, 0.0) for kind in by_tagger}
    someone = sum(odds.values())
    if max(kinds.values()) > someone:
        return max(kinds, key=kinds.__getitem__), 1.0
    likeliest = max(odds, key=odds.__getitem__)
    return likeliest, odds[likeliest] / someone
