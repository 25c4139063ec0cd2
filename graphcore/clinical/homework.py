"""Finds homework: a task for between sessions that a clinician proposed and the patient agreed to.

It also finds the clinician's later questions about what was done, with the patient's answers.
"""

from collections.abc import Iterator
from itertools import islice, pairwise, starmap
from typing import NamedTuple

from graphcore.clinical.goal_words import GoalWords, goal_words, names_task
from graphcore.clinical.phrases import Stretch
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.parse import Language
from graphcore.model.sessions import can_answer
from graphcore.model.truth import Turn

LAST_SENTENCES = 3
"""An answer is taken to be to no more than so many sentences at the end of the clinician's turn."""
ANSWER_TOKENS = 12
"""The yes or the no must come this early in the answer."""
LONGEST_TASK = 24
"""In tokens. The quotation has the rest."""


class Exchange(NamedTuple):
    """A clinician's turn, and the patient's that answers it."""

    asked: Turn
    answer: Turn
    language: Language

    @property
    def last_sentences(self) -> list[Stretch]:
        return list(Stretch(self.asked.text).sentences())[-LAST_SENTENCES:]

    @property
    def reply(self) -> Stretch:
        """The answer's first sentence, and its second too if the first is one word."""
        first, *rest = islice(Stretch(self.answer.text).sentences(), 2)
        is_bare = sum(map(str.isalpha, first.tokens)) <= 1
        return Stretch(self.answer.text, first.start, rest[0].end) if rest and is_bare else first


class Proposal(NamedTuple):
    sentence: Stretch
    task: Stretch
    """The part of the sentence that says what to do."""


def exchange_of(asked: Turn, answer: Turn) -> Exchange | None:
    """Two turns in a row, if the second is the patient's answer to a clinician."""
    is_answer = (asked.role, answer.role) == ("clinician", "patient") and not answer.follows_gap
    language = asked.language or answer.language
    return Exchange(asked, answer, language) if is_answer and language and can_answer(asked, answer) else None


def exchanges(graph: Graph) -> Iterator[Exchange]:
    """In the order said."""
    return filter(None, starmap(exchange_of, pairwise(graph.index(ByTurn).turns)))


def agreed_tasks(exchange: Exchange) -> list[Proposal]:
    """What the clinician's turn proposes, if the answer agrees to it."""
    words = goal_words(exchange.language)
    opening = Stretch(exchange.answer.text[: ANSWER_TOKENS * 10])
    if not opening.has(words.assent):
        return []
    reply = exchange.reply.part(0, ANSWER_TOKENS)
    if not reply.has(words.assent) or reply.has(words.negation) or exchange.reply.has(words.reluctance):
        return []
    found: list[Proposal] = []
    for sentence in exchange.last_sentences:
        task = _task(sentence, words)
        if task and names_task(task, exchange.language) and task.tokens[0] not in words.subordinators:
            found.append(Proposal(sentence, task))
    return found


def advice(turn: Turn) -> Iterator[Stretch]:
    """The sentences in which a clinician advises something, or says what they will do."""
    language = turn.language or "en"
    words = goal_words(language)
    for sentence in Stretch(turn.text).sentences():
        cue = sentence.find(words.advises) or sentence.find(words.assigns)
        if cue and "?" not in sentence.tokens:
            rest = sentence.part(cue.stop)
            is_for_now = rest.part(0, 2).has(words.in_session)
            if not is_for_now and names_task(rest, language):
                yield sentence


def _task(sentence: Stretch, words: GoalWords) -> Stretch | None:
    assigned = sentence.find(words.assigns)
    cue = assigned if assigned is not None else sentence.find(words.invites)
    if cue is None or sentence.part(max(0, cue.start - 2), cue.start).has(words.negation):
        return None
    task = sentence.part(cue.stop)
    while skipped := task.after(0, words.fillers):
        task = task.part(skipped)
    # A speaker may start again: "I'd like you to, um, I'd like you to walk".
    if (again := task.find(words.assigns)) and again.start == 0:
        task = task.part(again.stop)
    trying = task.find(words.trying)
    is_trial = trying is not None and trying.start <= 1
    if trying and is_trial:
        task = task.part(trying.stop)
    is_for_now = task.has(words.in_session) or not (assigned or is_trial)
    if is_for_now and not sentence.has(words.between_sessions):
        return None
    kept = [place for place, token in enumerate(task.tokens[:LONGEST_TASK]) if token[0].isalnum()]
    while kept and (words.fillers.fullmatch(last := task.tokens[kept[-1]]) or last in words.open_ends):
        kept.pop()
    return task.part(kept[0], kept[-1] + 1) if kept else None
