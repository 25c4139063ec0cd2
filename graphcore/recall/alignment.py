"""Which of the patient's turns and words a reply is about."""

import numpy as np

from graphcore.extract.lexicon.names import name_sense
from graphcore.extract.lexicon.senses import noun_sense
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.vectors import Vectors, unpack
from graphcore.recall.excerpt import Excerpt
from graphcore.recall.index import SearchIndex
from graphcore.recall.passages import word_vectors
from graphcore.recall.people import Cast
from graphcore.recall.settings import RankSettings
from graphcore.recall.stances import claims
from graphcore.recall.terms import terms
from graphcore.recall.wording import among, wording

_WEIGHT_OF_PART = {"NOUN": 1.0, "PROPN": 1.0, "VERB": 0.8}
_WEIGHT_OF_OTHER_PARTS = 0.4


class Alignment:
    def __init__(self, graph: Graph, excerpt: Excerpt, reply: Parse, settings: RankSettings) -> None:
        self.excerpt, self.reply = excerpt, reply
        self.claims = claims(reply)
        words = wording(reply.language)
        formulas = words.conversational | words.bright | words.sober
        self.terms = [term for term in terms(reply) if not among(reply, term.word, formulas)]
        """The reply's words that say what it is about."""
        self.people = {
            row: ids
            for row, term in enumerate(self.terms)
            if (ids := _person(graph, reply, term.word)) is not None
        }
        """By the row of a term for a person, the entities that it may mean: none for a stranger."""
        parts = (reply.words[term.word].upos for term in self.terms)
        self.weights = np.array(
            [_WEIGHT_OF_PART.get(part, _WEIGHT_OF_OTHER_PARTS) for part in parts], np.float32
        )

        cosines = excerpt.align(self.terms, word_vectors(reply, [term.word for term in self.terms]))
        self.alike: Vectors = ((cosines - settings.unlike_words) / (1 - settings.unlike_words)).clip(0, 1)
        """One row a term and one column a word of the excerpt, from 0 to 1."""
        for row, entity_ids in self.people.items():
            self.alike[row] = [
                bool(r and entity_ids.intersection(r.subjects + r.others)) for r in excerpt.relations
            ]
            self.alike[row, excerpt.columns(self.terms[row])] = 1

        index = graph.index(SearchIndex)
        meaning = (
            index.vectors.all[[index.vectors.row_of[turn.id] for turn in excerpt.turns]]
            @ unpack(reply.vector)[0]
        )
        support = self.weights @ excerpt.best_by_turn(self.alike) / max(self.weights.sum(), 1)
        fit = (meaning + support) / 2
        self.grounded = float(fit.max())
        bar = settings.about_share * self.grounded
        self.about = 1 / (1 + np.exp((bar - fit.astype(np.float64)) / settings.about_softness))
        """For each turn, from 0 to 1: whether the reply is about it."""


def _person(graph: Graph, reply: Parse, place: int) -> set[str] | None:
    word = reply.words[place]
    if word.upos not in ("NOUN", "PROPN"):
        return None
    known = graph.index(Cast).called(word.text, word.lemma, reply.language)
    role = noun_sense(word.lemma, word.text, reply.language, owned=True)
    name = name_sense(word.text, reply.language) if word.upos == "PROPN" else None
    is_person = known or (role and role.relationship) or (name and name.kind == "person")
    return {entity.id for entity in known} if is_person else None
