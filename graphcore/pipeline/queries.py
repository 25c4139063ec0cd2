"""The reads that take a text. Each checks its arguments, parses the text, and calls its part of search/."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from graphcore.language.analyser import load_analyser
from graphcore.model.graph import Graph
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import Parse
from graphcore.model.validation import LONGEST_TEXT, checked_count, checked_name, checked_text, moment, shaped
from graphcore.search.answers import answer
from graphcore.search.currency import present_first
from graphcore.search.ranking import rank
from graphcore.search.results import Answer, Filters, Hit
from graphcore.search.retrieval import search
from graphcore.settings import Settings


class Queries:
    def __init__(self, graph: Graph, settings: Settings, now: datetime | None) -> None:
        self._graph = graph
        self._settings = settings
        self._now = moment(now, graph.profile)

    def search(self, query: str, k: int, filters: Mapping[str, Any]) -> list[Hit]:
        count, chosen = checked_count(k), shaped("The filters", filters, Filters)
        hits = search(
            self._graph,
            query,
            self._parse_query(query),
            k=count,
            now=self._now,
            filters=chosen,
            settings=self._settings.recall,
            time_settings=self._settings.extract.time,
        )
        return present_first(self._graph, hits, count, self._now, chosen) if query.strip() else hits

    def answer(self, question: str, filters: Mapping[str, Any]) -> Answer | None:
        chosen = shaped("The filters", filters, Filters)
        return answer(
            self._graph,
            question,
            self._parse_query(question),
            now=self._now,
            filters=chosen,
            settings=self._settings.recall,
            time_settings=self._settings.extract.time,
            language_settings=self._settings.language,
        )

    def rank(self, candidates: Sequence[str]) -> list[float]:
        given = shaped("The candidates", candidates, list[str])
        texts = [checked_name("A candidate", text, LONGEST_TEXT) for text in given]
        parsed = [self._parse(text) for text in texts]
        return rank(self._graph, parsed, self._now, self._settings.recall, self._settings.decay)

    def _parse_query(self, query: str) -> Parse | None:
        return self._parse(query) if checked_text("The query", query).strip() else None

    def _parse(self, text: str) -> Parse:
        """The patient's language is only a hint: a clinician may ask in another."""
        return load_analyser(self._settings.language).parse(text, None, spoken_language(self._graph))
