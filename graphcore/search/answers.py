"""Answers a question in a few words, with the quotations behind them, or says nothing.

A standing fact is looked up in the claims. Search finds the turns and the reader finds the words in them: the
claims say whether those words still hold, and the graph gives their dates and people. The surer of the two
answers is given.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import cached_property, lru_cache
from itertools import islice
from zoneinfo import ZoneInfo

from graphcore.extract.lexicon.senses import noun_sense
from graphcore.extract.value_keys import drug_keys
from graphcore.language.analyser import Analyser, load_analyser
from graphcore.language.blas import one_thread
from graphcore.language.settings import LanguageSettings
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF
from graphcore.model.parse import Parse
from graphcore.model.truth import Turn
from graphcore.search.answer_text import AnswerWords, Item, joined, relations_at, time_of
from graphcore.search.claim_answers import ClaimAnswer, claim_answers
from graphcore.search.confidence import WEIGHTS_FOR_CLAIMS, Finding, chance, claim_signals, judged
from graphcore.search.evidence import Evidence
from graphcore.search.index import Mask, SearchIndex, filter_mask, ordinals
from graphcore.search.lookups import Links, describe_entity, quote
from graphcore.search.query import Query, parse_query
from graphcore.search.reader import Reader
from graphcore.search.results import Answer, Filters, Quote
from graphcore.search.retrieval import search
from graphcore.search.settings import RecallSettings
from graphcore.search.standing_facts import StandingFacts, Stated, asks_of_past, day_asked, quotes_of
from graphcore.search.word_lists import phrase_starts_at, word_lists
from graphcore.time.settings import TimeSettings

CLAIMS_READ = 3
"""The turns of so many of the claims that may answer are read too, whether or not search finds them."""
MISSED_CHANGE = 0.5
"""If the reader finds a later, different answer this likely, the claims may have missed a change."""
RETOLD = 0.5
"""Another finding of the same answer is quoted too, if the reader finds it at least this likely."""


@one_thread()
def answer(
    graph: Graph,
    query: str,
    parse: Parse | None,
    *,
    now: datetime,
    filters: Filters,
    settings: RecallSettings,
    time_settings: TimeSettings,
    language_settings: LanguageSettings,
) -> Answer | None:
    """The answer to a question. None if the query is no question, or if no answer is sure enough."""
    parsed = parse_query(graph, parse, now, time_settings) if parse and query.strip() else None
    if not (parsed and parsed.is_question and parsed.in_real_words):
        return None
    question = Question(graph, query, parsed, now, filters, settings, time_settings, language_settings)
    if (asks_if_alive := question.asks_if_alive()) is not None:
        return question.life_or_death(asks_if_alive)
    return None if question.is_about_a_stranger() else question.about_person() or question.surest()


@dataclass(frozen=True)
class Question:
    """A question, put to one patient's graph."""

    graph: Graph
    text: str
    query: Query
    now: datetime
    filters: Filters
    settings: RecallSettings
    time_settings: TimeSettings
    language_settings: LanguageSettings

    def asks_if_alive(self) -> bool | None:
        """True for "Is her father alive?", False for "Has he died?", and None for any other question."""
        parse, lists = self.query.parse, word_lists(self.query.parse.language)
        others = [term.word for term in self.query.terms if term.word not in self.query.people]
        others = [word for word in others if parse.words[word].upos != "ADV"]
        if not self.query.people or len(others) != 1 or self.query.is_open_question:
            return None
        if phrase_starts_at(parse, others[0], lists.alive):
            return True
        return False if phrase_starts_at(parse, others[0], lists.dead) else None

    def life_or_death(self, asks_if_alive: bool) -> Answer | None:
        """Only the graph may say that someone has died, since a wrong death does the most harm."""
        people = set.intersection(*self.query.people.values())
        known = self._facts.is_alive(*people) if len(people) == 1 else None
        if not (known and all(self._passes(said.turn_id) for said in known[1])):
            return None
        return self._yes_or_no(known[0] == asks_if_alive, known[1])

    def is_about_a_stranger(self) -> bool:
        """Whether it asks about a relative who was never mentioned, or only as someone else's."""
        graph, parse = self.graph, self.query.parse
        for place, known in self.query.people.items():
            word = parse.words[place]
            role = noun_sense(word.lemma, word.text, parse.language, owned=True)
            if not (role and role.kin) or role.collective or role.plural:
                continue
            if not known:  # Extraction may have missed a mention.
                return not any(word.lemma.lower() in turn.text.lower() for turn in graph.turns.values())
            owners = {graph.entities[one].owner_id for one in known}
            if len(self.query.people) == 1 and owners.isdisjoint((SELF, None)):
                return True
        return False

    def about_person(self) -> Answer | None:
        """Answer "Who is Anna?" or "How often does she mention Anna?" from the graph alone."""
        graph, query, links = self.graph, self.query, self.graph.index(Links)
        only_people = query.people and all(term.word in query.people for term in query.terms)
        if query.question_type not in ("who", "how_often") or not only_people:
            return None
        mentions = [
            (graph.entities[entity_id], quote(graph, links.mention(entity_id, turn.id)))
            for entity_id in sorted(set.intersection(*query.people.values()))
            for turn in sorted(map(graph.turns.__getitem__, links.turns(entity_id)), key=in_time)
            if self._passes(turn.id) and self._in_period(day := graph.local_day(turn.said_at), day)
        ]
        if query.question_type == "how_often":
            quotes = {said.turn_id: said for _, said in mentions}
            asks_of_mentions = any(word.upos == "VERB" for word in query.parse.words)
            return self._count(quotes.values(), len(quotes)) if quotes and asks_of_mentions else None
        # "Who is Anna?" is not answered by "Anna", nor "Who is her doctor?" by "doctor".
        first = {one.id: said for one, said in reversed(mentions) if one.proper_name and one.concept}
        names = (describe_entity(graph, graph.entities[one], query.parse.language) for one in sorted(first))
        firsts = tuple(dict.fromkeys(first.values()))
        return Answer("who", "; ".join(names), firsts, tuple(sorted(first))) if first else None

    def surest(self) -> Answer | None:
        """The claims' answer, unless it is unsure, may be out of date, or the reader is surer of another.

        The reader's yes or no is too often wrong to overrule the claims, so if they differ there is none.
        """
        findings = self.findings()
        read, least = self._read(findings), self.settings.answers.least_confidence
        if not self.claim_answers:
            return read
        weighed = [(one, claim_signals(one, findings, self.graph)) for one in self.claim_answers]
        found, signals = max(weighed, key=lambda pair: chance(pair[1], WEIGHTS_FOR_CLAIMS))
        is_closed, differs = found.is_yes is not None, read is not None and not findings[0].gives(found)
        may_be_outdated = signals["later"] >= MISSED_CHANGE and found.is_one_present_value
        bar = max(least, findings[0].confidence) if differs and not is_closed else least
        if chance(signals, WEIGHTS_FOR_CLAIMS) >= bar and not may_be_outdated:
            return self.answer_from(found)
        return None if is_closed and (differs or may_be_outdated) else read

    @cached_property
    def claim_answers(self) -> list[ClaimAnswer]:
        """There are none for a past date: the reader finds the value, and the claims then check it."""
        today, period = self.graph.local_day(self._known_until), self.query.period
        found = (
            []
            if period and (period[1] or today) < today
            else claim_answers(self.graph, self.query, self._known_until)
        )
        return [
            one for one in found if all(self._passes(told.turn_id) for told in one.claims if told.turn_id)
        ]

    def answer_from(self, found: ClaimAnswer) -> Answer:
        quotes = tuple(dict.fromkeys(said for claim in found.claims for said in quotes_of(self.graph, claim)))
        if found.is_yes is not None:
            return self._yes_or_no(found.is_yes, quotes)
        born = found.holdings[0].born if found.asked.field == "born" else None
        first, last = (born.first, born.last) if born else (None, None)
        return Answer(self.query.question_type or "what", joined(found.items), quotes, first=first, last=last)

    def _read(self, findings: Sequence[Finding]) -> Answer | None:
        """Answer from the words of the turns that search finds."""
        settings = self.settings.answers
        if not findings:
            return None
        best = findings[0]
        asks_how_often = self.query.question_type == "how_often"
        if asks_how_often and not best.words.is_frequency(self.time_settings):
            return self._occasions(findings) if asks_of_past(self.query.parse) else None
        if best.form == "count" and not best.words.has_number:
            return self._occasions(findings)
        least = settings.least_confidence_over_days if best.has_other_days else settings.least_confidence
        if best.confidence < least:
            return None
        if best.form == "yes_no":
            return self.answer_with(best)
        if best.form != "list":
            text = self._item(best).text
            again = (one for one in findings[1:] if one.strength >= RETOLD and one.agrees_with(best.text))
            return self._worded([best, *(one for one in again if self._item(one).text == text)])
        items = (one for one in findings if one.confidence >= settings.least_item_share * best.confidence)
        return self._worded(sorted(items, key=lambda one: one.candidate.span))

    def answer_with(self, finding: Finding) -> Answer:
        is_closed = finding.form == "yes_no"
        return self._yes_or_no(finding.is_yes, finding.quotes) if is_closed else self._worded([finding])

    def findings(self) -> list[Finding]:
        """The possible answers that still hold at the time asked about, the likeliest first."""
        settings, split = self.settings.answers, lru_cache(self._analyser.subwords)
        evidence = Evidence(self.graph, self.query, self._hits(), self.filters.roles, split)
        reader = Reader(
            self.text,
            evidence.conversation,
            evidence.quotable_lines(),
            self.language_settings.reader,
            is_open=self.query.is_open_question,
        )
        likely, findings = evidence.likeliest[: settings.sentences_by_search], []
        for candidate in reader.candidates(evidence.windows(settings), likely, settings.sentences):
            place, is_value = evidence.place(candidate.span), candidate.gathered.form != "yes_no"
            verdict = self._facts.check(place) if is_value else "stands"
            stated = verdict if isinstance(verdict, Stated) else None
            quotes = stated.quotes if stated else (evidence.quote(candidate.span),)
            is_false = verdict == "false" or evidence.is_rejected(candidate.span)
            if not is_false and all(self._passes(said.turn_id) for said in quotes):
                words = AnswerWords(self.graph, place, self._analyser)
                findings.append(Finding(candidate, place, words, quotes, stated))
        if self.query.period and any(self._is_in_period(one) for one in findings):
            findings = [one for one in findings if self._is_in_period(one) is not False]
        return judged(findings, self.claim_answers, self.graph, self.query, evidence, self.time_settings)

    @cached_property
    def _analyser(self) -> Analyser:
        return load_analyser(self.language_settings)

    @cached_property
    def _known_until(self) -> datetime:
        """Now, or the end of the filters' period if that is over."""
        until = self.filters.until
        if until and until < self.graph.local_day(self.now):
            return datetime.combine(until, time.max, ZoneInfo(self.graph.profile.timezone))
        return self.now

    @cached_property
    def _facts(self) -> StandingFacts:
        now, parse = self._known_until, self.query.parse
        day = day_asked(self.query, self.graph.local_day(now))
        return StandingFacts(self.graph, now, day, drug_keys("medication", parse.words, parse.language))

    @cached_property
    def _mask(self) -> Mask:
        return filter_mask(self.graph, self.filters)

    def _passes(self, turn_id: str) -> bool:
        row = self.graph.index(SearchIndex).turns.row_of.get(turn_id)
        return row is not None and bool(self._mask[row])

    def _hits(self) -> list[Turn]:
        """The best hits, and if they are few the latest turns: "He has doubled it" matches no question."""
        found = [
            self.graph.turns[hit.turn_id]
            for text, parse in ((self.text, self.query.parse), ("", None))
            for hit in search(
                self.graph,
                text,
                parse,
                k=self.settings.answers.hits,
                now=self.now,
                filters=self.filters,
                settings=self.settings,
                time_settings=self.time_settings,
                only_matches=False,
            )
        ]
        claimed = (one.turn_id for answer in self.claim_answers for one in answer.claims if one.turn_id)
        found[1:1] = [self.graph.turns[one] for one in islice(claimed, CLAIMS_READ)]
        turns = {turn.id: turn for turn in self._facts.with_latest(found) if self._passes(turn.id)}
        return [*turns.values()][: self.settings.answers.hits]

    def _occasions(self, findings: Iterable[Finding]) -> Answer | None:
        """Count the times that it is told to have happened within the question's period.

        After the first, a telling is a new occasion only if it is of another event and gives another date.
        """
        graph, links = self.graph, self.graph.index(Links)
        events, dates, quotes = set[str](), set[object](), list[Quote]()
        fitting = (one for one in findings if one.is_on_subject)
        for finding in sorted(fitting, key=lambda one: one.candidate.span):
            relations = graph.index(ByTurn).relations(finding.place.turn_id)
            for relation in finding.relations or relations:
                when, event = time_of(graph, relation), links.event_of(relation)
                days = when.days if when else None
                said = graph.local_day(relation.said_at)
                happened = (
                    relation.status == "happened" and relation.tense == "past" and not relation.habitual
                )
                is_new = not dates or (days and days not in dates and not (event and event.id in events))
                if happened and is_new and self._in_period(*(days or (said, said))):
                    events.update([event.id] if event else [])
                    dates.add(days)
                    quotes += finding.quotes
                    break
        return self._count(quotes, len(dates)) if dates else None

    def _worded(self, findings: Sequence[Finding]) -> Answer:
        """Join the findings' words, as many as fit. All are quoted."""
        items = [self._item(one) for one in findings]
        days = sorted((item.days for item in items if item.days), key=lambda pair: ordinals(*pair))
        return Answer(
            self.query.question_type or "what",
            joined(item.text for item in items),
            tuple(dict.fromkeys(said for one in findings for said in one.quotes)),
            tuple(dict.fromkeys(item.entity_id for item in items if item.entity_id)),
            first=days[0][0] if days else None,
            last=days[-1][1] if days else None,
        )

    def _item(self, finding: Finding) -> Item:
        if stated := finding.stated:
            return Item(stated.text, days=stated.days)
        words = finding.words
        if self.query.question_type == "when":
            return words.as_date(asks_of_past(self.query.parse), self.time_settings)
        if self.query.question_type == "who":
            return words.as_person(self.query.parse.language)
        return words.as_said()

    def _yes_or_no(self, is_yes: bool, quotes: tuple[Quote, ...]) -> Answer:
        templates = word_lists(self.query.parse.language).answers
        return Answer("yes_no", templates.yes if is_yes else templates.no, quotes)

    def _count(self, quotes: Iterable[Quote], count: int) -> Answer:
        templates = word_lists(self.query.parse.language).answers
        text = templates.once if count == 1 else templates.times.format(count=count)
        return Answer("how_often", text, tuple(dict.fromkeys(quotes)), count=count)

    def _is_in_period(self, finding: Finding) -> bool | None:
        """Whether its clause tells of the question's period. None if it gives no date."""
        times = (time_of(self.graph, one) for one in relations_at(self.graph, finding.place))
        dated = [self._in_period(*when.days) for when in times if when and when.days]
        return any(dated) if dated else None

    def _in_period(self, first: date | None, last: date | None) -> bool:
        since, until = ordinals(*(self.query.period or (None, None)))
        begins, ends = ordinals(first, last)
        return begins <= until and since <= ends
