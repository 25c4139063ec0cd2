"""Ranks candidate replies against the graph (Personal Space Graph, section 4).

A reply is aligned word by word with what the patient said, and scored by a weighted sum of signals. It gains
if it is grounded in a turn, if that turn is recent, and if its subject has come up before. It loses if it
names the wrong person, swaps roles, treats a fear or a plan as a fact, speaks of the dead as alive, or has a
tone that does not suit the news. Each penalty is 0 for a reply without that fault.
"""

import math
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from itertools import islice
from typing import Literal

import numpy as np

from graphcore.extract.clauses import Clause
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.language.blas import one_thread
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Parse
from graphcore.model.personal import Relation
from graphcore.model.sessions import session_of
from graphcore.model.text import fold
from graphcore.model.truth import Turn
from graphcore.model.vectors import unpack
from graphcore.search.alignment import Alignment, ClauseStance, WordSequence
from graphcore.search.decay import DecaySettings, half_lives
from graphcore.search.index import Scores, SearchIndex
from graphcore.search.lookups import Links
from graphcore.search.settings import RankSettings, RecallSettings
from graphcore.search.word_lists import Phrases, count_phrases, phrase_starts_at, word_lists

_SAME_TURN_CREDIT = 0.4
"""A word's credit towards a person when the same turn says it of someone else."""
_USUAL_SUPPORT = 0.7
"""The share of its words that a reply about a turn usually finds in that turn."""
_POSSIBLE_MATCH_PENALTY = 0.2
"""The penalty for a role, such as "your daughter", that may belong to someone known only by name."""


Factuality = Literal["done", "ongoing", "ahead", "due", "undone", "ended", "imagined", "reported"]
"""Whether something is real, and when. "due" is a plan whose day has passed with no word of its outcome."""

_STATUS_PENALTY: dict[Factuality, dict[Factuality, float]] = {
    "done": {"ahead": 0.8, "undone": 0.8, "imagined": 0.5},
    "ongoing": {"ahead": 0.4, "undone": 0.5, "imagined": 0.2},
    "ahead": {"done": 1.0, "ongoing": 0.4, "undone": 0.7, "imagined": 0.1, "reported": 0.2},
    "due": {"ongoing": 0.1, "ahead": 0.8, "undone": 0.5, "imagined": 0.3},
    "undone": {"done": 1.0, "ongoing": 0.5, "ahead": 0.7, "imagined": 0.4, "reported": 0.5},
    "ended": {"done": 0.2, "ongoing": 0.5, "ahead": 0.5, "imagined": 0.4, "reported": 0.2},
    "imagined": {"done": 1.0, "ongoing": 0.3, "ahead": 0.3, "undone": 0.5, "reported": 0.3},
    "reported": {"done": 0.8, "ongoing": 0.4, "ahead": 0.5, "undone": 0.4, "imagined": 0.1},
}
"""The penalty by what the patient said (the outer key) and what the reply implies (the inner key)."""

_SPEECH_FRAMES = ("say", "think", "hearsay")


@one_thread()
def rank(
    graph: Graph,
    candidates: Sequence[Parse],
    now: datetime,
    settings: RecallSettings,
    decay: DecaySettings,
) -> list[float]:
    """Score each candidate; higher is better. A score does not depend on the other candidates."""
    found = reply_signals(graph, candidates, now, settings.rank, decay)
    return [
        sum(getattr(settings.rank.weights, name) * value for name, value in signals.items())
        for signals in found
    ]


def reply_signals(
    graph: Graph, replies: Sequence[Parse], now: datetime, settings: RankSettings, decay: DecaySettings
) -> list[dict[str, float]]:
    """For each reply, the value of each signal. Their names are the fields of `RankWeights`."""
    said = (turn for turn in reversed(graph.index(ByTurn).turns) if _is_parsed_patient_turn(graph, turn))
    latest = list(islice(said, settings.latest_turns))[::-1]
    if not latest:
        return [{"grounded": 0.0} for _ in replies]
    latest_words = WordSequence(graph, latest)
    found = []
    for reply, earlier in zip(
        replies, _similar_older_turns(graph, replies, latest_words, settings), strict=True
    ):
        sequence = WordSequence(graph, earlier + latest) if earlier else latest_words
        freshness = -np.log1p(_half_lives(graph, sequence.turns, now, decay) / settings.fresh_half_lives)
        alignment = Alignment(graph, sequence, reply, freshness, settings)
        person_penalty = wrong_person(graph, alignment)
        found.append(
            {
                "fit": alignment.fit,
                "grounded": alignment.grounded,
                "recent": alignment.recency,
                "revived": _revived(graph, alignment) * _revival_weight(alignment, person_penalty, settings),
                "wrong_person": person_penalty,
                "wrong_role": wrong_role(graph, alignment),
                "wrong_status": wrong_status(graph, alignment, graph.local_day(now)),
                "as_if_alive": as_if_alive(graph, alignment),
                "wrong_tone": wrong_tone(alignment, settings),
            }
        )
    return found


def _is_parsed_patient_turn(graph: Graph, turn: Turn) -> bool:
    return turn.role == "patient" and turn.id in graph.passages


def _similar_older_turns(
    graph: Graph, replies: Sequence[Parse], latest: WordSequence, settings: RankSettings
) -> Iterator[list[Turn]]:
    """For each reply, a few older turns that are more similar to it than any of the latest turns is."""
    if len(latest.turns) < settings.latest_turns:
        yield from ([] for _ in replies)
        return
    index, oldest = graph.index(SearchIndex), latest.turns[0]
    vectors = unpack(b"".join([reply.vector for reply in replies]))
    for vector, similarity in zip(vectors, index.vectors.products(vectors), strict=True):
        rows = np.flatnonzero(similarity >= max(settings.recalled_above, (latest.vectors @ vector).max()))
        turns = (graph.turns[index.turn_ids[row]] for row in rows[np.argsort(-similarity[rows])])
        older = (
            turn for turn in turns if _is_parsed_patient_turn(graph, turn) and in_time(turn) < in_time(oldest)
        )
        yield sorted(islice(older, settings.recalled_turns), key=in_time)


def _half_lives(graph: Graph, turns: Sequence[Turn], now: datetime, decay: DecaySettings) -> Scores:
    """Each turn's age in half-lives of decay. A turn with no relation counts with the next that has one."""
    narratives, number = [], None
    for turn in reversed(turns):
        number = next((relation.narrative for relation in graph.index(ByTurn).relations(turn.id)), number)
        narratives.append(number)
    newest = max((number for number in narratives if number is not None), default=0)
    since = np.array([0 if number is None else newest - number for number in reversed(narratives)])
    return half_lives(since, np.array([(now - turn.said_at).total_seconds() for turn in turns]), decay)


def _revived(graph: Graph, alignment: Alignment) -> float:
    """How likely it is, from 0 to 1, that another session told of what the reply is about."""
    links, turns, subject = graph.index(Links), alignment.sequence.turns, alignment.subject_turn
    session = session_of(graph, turns[subject])
    retold = (graph.tellings[told].turn_id for e in links.events(turns[subject].id) for told in e.telling_ids)
    if any(
        _is_parsed_patient_turn(graph, turn := graph.turns[turn_id]) and session_of(graph, turn) != session
        for turn_id in retold
    ):
        return 1.0
    others = [session_of(graph, turn) != session for turn in turns]
    return float(alignment.aboutness[others].max(initial=0))


def _revival_weight(alignment: Alignment, person_penalty: float, settings: RankSettings) -> float:
    """Discount the revival signal if the subject's last mention is old, or the reply has the wrong person."""
    lately = min(1.0, math.exp(alignment.recency - settings.lately))
    return lately * max(0.0, 1 - 2 * person_penalty)


def wrong_person(graph: Graph, alignment: Alignment) -> float:
    """The share of the reply's support that is lost if only what was said of the people it names counts."""
    if not alignment.people:
        return 0.0
    sequence = alignment.sequence
    rest = [row for row in range(len(alignment.terms)) if row not in alignment.people]
    weights, similarity = alignment.weights[rest], alignment.similarity[rest]
    whole = float((weights @ sequence.best_by_turn(similarity)).max())
    worst = 0.0
    for row in alignment.people:
        present = alignment.similarity[row]
        if not present.any():
            worst = max(worst, _stranger_penalty(graph, alignment, row))
            continue
        in_turn = sequence.best_by_turn(present[None])[0][sequence.turn_of]
        theirs = np.maximum(present, in_turn * np.where(sequence.involving_others, _SAME_TURN_CREDIT, 1))
        kept = float((weights @ sequence.best_by_turn(similarity * theirs)).max())
        worst = max(worst, (whole - kept) / max(whole, _USUAL_SUPPORT * float(weights.sum()), 0.5))
    return worst


def _stranger_penalty(graph: Graph, alignment: Alignment, row: int) -> float:
    """The penalty for naming a person who is not in the sequence.

    It is small if the word is a role that may fit someone in the session: "your daughter" may be Ellie.
    """
    word, turns = alignment.reply.words[alignment.terms[row].word], alignment.sequence.turns
    role = noun_sense(word.lemma, word.text, alignment.reply.language, owned=True)
    session = session_of(graph, turns[alignment.subject_turn])
    people = (
        graph.entities[entity_id]
        for turn in turns
        if session_of(graph, turn) == session
        for entity_id in graph.index(Links).entities(turn.id)
    )
    without_role = (one for one in people if one.kind == "person" and one.proper_name and not one.concept)
    return (
        _POSSIBLE_MATCH_PENALTY
        if role and any(role.gender in (None, one.gender) for one in without_role)
        else 1.0
    )


def wrong_role(graph: Graph, alignment: Alignment) -> float:
    """The penalty for saying of the patient what was told of someone else, or the other way round."""
    named = {alignment.terms[row].word: entity_ids for row, entity_ids in alignment.people.items()}
    worst = 0.0
    for word, relation, confidence in alignment.matched_relations():
        stated = alignment.stances.get(word)
        others = _people(graph, relation).intersection(relation.subjects)
        if not stated or (others and SELF in relation.subjects):
            continue
        node = stated.clause.tree.nodes[word]
        subjects = node.kids("nsubj")
        if node is stated.clause.node and node.lemma == fold(relation.lemma):
            if relation.passive != stated.clause.passive:
                continue
            by_other = any(named.get(subject.index) for subject in subjects)
            by_patient = _has_patient_as_subject(stated.clause)
            swapped = (by_patient and others) or (
                by_other and SELF in relation.subjects and not relation.others
            )
        else:
            yours = any(kid.feat("Person") == "2" for kid in node.kids("nmod:poss", "det:poss", "det"))
            swapped = yours and others and SELF not in relation.others and not named
        if swapped:
            worst = max(worst, confidence)
    return worst


def _has_patient_as_subject(clause: Clause) -> bool:
    """Whether the clause's subject is "you": stated, omitted, or inherited from the clause above."""
    if subjects := clause.node.kids("nsubj"):
        return subjects[0].feat("Person") == "2"
    if clause.finite:
        return clause.finite.feat("Person") == "2"
    above = clause.parent
    if above is None:
        return False
    controllers = above.node.kids("obj") if clause.node.rel == "xcomp" else []
    return controllers[0].feat("Person") == "2" if controllers else _has_patient_as_subject(above)


def _people(graph: Graph, relation: Relation) -> set[str]:
    return {one for one in relation.subjects + relation.others if graph.entities[one].kind == "person"}


def wrong_tone(alignment: Alignment, settings: RankSettings) -> float:
    """The penalty for a bright reply to bad news, or a gloomy one to good. A suitable tone is
    just below 0.
    """
    reply, words = alignment.reply, word_lists(alignment.reply.language)
    bright, sober = count_phrases(reply, words.bright), count_phrases(reply, words.sober)
    exclaims = not sober and any("!" in word.text for word in reply.words)
    tone = math.tanh(bright + exclaims - sober + settings.felt_tone * alignment.event_type.valence)

    valences = alignment.sequence.valences
    valence, news = valences[alignment.subject_turn], valences[alignment.news_turn]
    is_later = alignment.news_turn > alignment.subject_turn
    if not valence or (abs(news) >= settings.strong_news and (is_later or news < min(valence, 0))):
        valence = news
    clash = -tone * math.tanh(2 * valence)
    return clash if clash > 0 else settings.suiting_tone * clash


def wrong_status(graph: Graph, alignment: Alignment, today: date) -> float:
    """The penalty for implying the wrong factuality, such as that a feared thing has happened.

    It is the worst over the relations that the reply's words match, weighted by the confidence of each match.
    The confidence that is left over goes to the main relation of the turn that the reply is about.
    """
    matches = list(alignment.matched_relations())
    unsure = 1 - max((confidence for _, _, confidence in matches), default=0.0)
    main = graph.index(Links).tellings(alignment.sequence.turns[alignment.subject_turn].id)[:1]
    matches += [(-1, graph.relations[core], unsure) for telling in main for core in telling.relation_ids[:1]]
    in_reply, worst = _implied_by_reply(alignment), 0.0
    for word, relation, confidence in matches:
        actual = _factuality_of_relation(relation, today)
        # Only the word's own clause can deny a real event: "would you like to talk about the fall?" does not.
        implied = _implied_by_clause(alignment, word) if actual in ("done", "ongoing") else in_reply
        worst = max(
            worst,
            confidence
            * min((_STATUS_PENALTY[actual].get(factuality, 0.0) for factuality in implied), default=0.0),
        )
    return worst


def as_if_alive(graph: Graph, alignment: Alignment) -> float:
    """1 if the reply speaks of a dead person in the present or future tense, with no word of mourning."""
    if count_phrases(alignment.reply, word_lists(alignment.reply.language).mourning):
        return 0.0
    for row, entity_ids in alignment.people.items():
        word = alignment.terms[row].word
        stated = alignment.stances.get(word)
        if stated and entity_ids and all(graph.entities[entity_id].died for entity_id in entity_ids):
            spoken_of = stated.clause.frame in _SPEECH_FRAMES and alignment.reply.words[word].dep != "nsubj"
            if stated.stance.tense != "past" and not spoken_of:
                return 1.0
    return 0.0


def _factuality_of_relation(relation: Relation, today: date) -> Factuality:
    first, last = (relation.when and relation.when.days) or (None, None)
    if relation.superseded_by:
        return "ended"
    if relation.status == "planned":
        return "due" if last and last < today else "ahead"
    if relation.status == "negated":
        return "ended" if relation.tense == "present" else "undone"
    if relation.status == "happened":
        return "ahead" if first and first > today else "done" if relation.tense == "past" else "ongoing"
    return "reported" if relation.status == "reported" else "imagined"


def _factuality_of_clause(stated: ClauseStance) -> Factuality:
    stance = stated.stance
    if stance.status == "happened":
        return "done" if stance.tense == "past" else "ongoing"
    by_status: dict[str, Factuality] = {"planned": "ahead", "negated": "undone", "reported": "reported"}
    return by_status.get(stance.status, "imagined")


def _implied_by_clause(alignment: Alignment, word: int) -> set[Factuality]:
    """The factuality that a word's clause gives it. Empty unless the word is a predicate or
    names an event.
    """
    stated = alignment.stances.get(word)
    if not stated:
        return set()
    node = stated.clause.tree.nodes[word]
    noun = noun_sense(node.lemma, node.form, alignment.reply.language)
    if node is not stated.clause.node and not (noun and noun.kind == "event"):
        return set()
    ahead = word_lists(alignment.reply.language).ahead
    near = [*stated.clause.words, *node.children]
    looks_ahead = stated.stance.tense != "past" and any(
        phrase_starts_at(alignment.reply, n.index, ahead) for n in near
    )
    return {"ahead" if looks_ahead else _factuality_of_clause(stated)}


def _implied_by_reply(alignment: Alignment) -> set[Factuality]:
    """Every factuality that any part of the reply implies. The past tense of "you said" does not count."""
    reply, words = alignment.reply, word_lists(alignment.reply.language)
    signs: dict[Factuality, Phrases] = {
        "ahead": words.ahead,
        "undone": words.undone,
        "imagined": words.imagined,
    }
    implied = {factuality for factuality, phrases in signs.items() if count_phrases(reply, phrases)}
    on_subject = {term.word for term in alignment.terms}
    for word, stated in alignment.stances.items():
        if stated.clause.frame not in _SPEECH_FRAMES:
            if word in on_subject or stated.stance.tense == "past":
                implied.add(_factuality_of_clause(stated))
        elif stated.clause.node.kids("nsubj") and word in on_subject:
            implied.add("reported")
    return implied - {"ongoing"} if "done" in implied else implied
