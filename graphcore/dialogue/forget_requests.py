"""Recognises a request to forget, and the one word that confirms a deletion.

A trained head reads the request from the turn's stored word vectors. It only ever leads to an offer:
nothing is deleted without the exact word.
"""

import re
from typing import Literal, NamedTuple, get_args

import numpy as np

from graphcore.dialogue.intents import dialogue_data, find_pattern, fold_keeping_offsets
from graphcore.dialogue.settings import ReplySettings
from graphcore.dialogue.state import DialogueState
from graphcore.dialogue.templates import templates
from graphcore.language.scheme import Floats
from graphcore.model.by_turn import ByTurn
from graphcore.model.parse import LANGUAGES, Language, Parse
from graphcore.model.truth import Turn

FORGET_HEAD = "forget"

Scope = Literal["that", "those", "last", "this", "before", "several", "subject", "session", "everything"]
"""What is to go: what was just spoken of, in one message or in several; the last message; the one that asks,
because it also tells the secret; the one before the last; the last few; those on a named subject; today's
chat; or the whole record."""
SCOPES: tuple[Scope, ...] = get_args(Scope)
NO_REQUEST = "none"
REMARK = "remark"
"""No request either, but a comment on what the patient has just said: "I shouldn't have said that"."""
STATUS = "status"
"""Talk of deleting that asks for no deletion: "did you delete it?", "don't delete that"."""
FORGET_LABELS: tuple[str, ...] = (*SCOPES, REMARK, STATUS, NO_REQUEST)

_ONE_WORD = re.compile(r"""[\s"'“«*]*(\w+)[\s"'”»*.!]*""")


class ForgetRequest(NamedTuple):
    scope: Scope
    named: tuple[int, int] = (0, 0)
    """The characters that name the subject, or the number of messages. Empty if none do."""
    probability: float = 1.0
    """That the turn is a request at all."""
    remark_probability: float = 0.0
    status_probability: float = 0.0


def request_in(state: DialogueState, turn: Turn) -> ForgetRequest | None:
    """The request that a stored turn makes, if it makes one."""
    request = read_request(state.parse_of(turn.id))
    return request if request.probability >= state.settings.sure_request else None


def is_about_status(state: DialogueState, turn: Turn) -> bool:
    """Whether a stored turn asks if something was deleted, or asks that it not be."""
    if read_request(state.parse_of(turn.id)).status_probability < state.settings.sure_request:
        return False
    # A statement, such as "he said it was gone", is something told.
    is_statement = all(unit.act == "inform" for unit in state.graph.index(ByTurn).units(turn.id))
    return not is_statement or bool(
        find_pattern("keep", fold_keeping_offsets(turn.text), turn.language or state.language)
    )


def read_request(parse: Parse | None) -> ForgetRequest:
    """The likeliest reading of a turn as a request, however unlikely it is."""
    # A crisis reply must work with no runtime.
    from graphcore.language.heads import span_of, tag_words

    if parse is None or not parse.words:
        return ForgetRequest("that", probability=0.0)
    scores, marks = tag_words(FORGET_HEAD, span_of(parse, 0, len(parse.words)))
    *of_scopes, of_remark, of_status, _ = np.exp(scores - np.logaddexp.reduce(scores)).tolist()
    scope = SCOPES[int(np.argmax(of_scopes))]
    return ForgetRequest(scope, _marked(parse, marks), sum(of_scopes), of_remark, of_status)


def _marked(parse: Parse, marks: Floats) -> tuple[int, int]:
    """The characters of the run of marked words that holds the surest one."""
    first = last = int(marks.argmax())
    while first > 0 and marks[first - 1] > 0:
        first -= 1
    while last + 1 < len(marks) and marks[last + 1] > 0:
        last += 1
    return (parse.words[first].start, parse.words[last].end) if marks[first] > 0 else (0, 0)


def is_confirmation(text: str) -> bool:
    """Whether the text is the confirmation word of any language and nothing else, in upper or lower case."""
    return _language_of_word(text) is not None


def deletion_notice(
    outcome: Literal["running", "failed"], text: str, language: Language | None, settings: ReplySettings
) -> str:
    """What to say to a confirmation that could not be answered from the store. Empty for any other text."""
    if (written_in := _language_of_word(text)) is None:
        return ""
    language = language or written_in
    variant = templates(language, settings.templates)[f"forget.{outcome}"][0]
    return variant.text.format(word=dialogue_data(language).confirmation)


def _language_of_word(text: str) -> Language | None:
    word = _ONE_WORD.fullmatch(text)
    return word and next(
        (one for one in LANGUAGES if word[1].upper() == dialogue_data(one).confirmation), None
    )
