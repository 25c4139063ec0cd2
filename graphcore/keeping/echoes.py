"""What repeats the words of forgotten turns without saying so: another bot's turn, or a name in an edit.

Our own agent's replies record what they quote. A person's turn is their own, and is never an echo.
"""

import re
from collections.abc import Mapping, Sequence, Set

from graphcore.language.conjugation import readings
from graphcore.language.nominals import known_lemma
from graphcore.model.graph import Graph
from graphcore.model.parse import Language, Parse, Word
from graphcore.model.text import fold
from graphcore.model.truth import Turn

SHORTEST_WORD = 3

_WORD = re.compile(rf"[^\W_]{{{SHORTEST_WORD},}}")
_CONTENT = ("NOUN", "ADJ", "VERB", "X")


def echoes(graph: Graph, turns: Sequence[Turn], gone: Set[str], parses: Mapping[str, Parse]) -> set[str]:
    """The ids of those that use a word which no turn that stays had brought up. `turns` are in order of time.

    It must be a name or an unknown word. In the direct response to a turn, any of its nouns is enough.
    """
    edits = [edit for edit in graph.corrections.values() if edit.name and not edit.name.startswith("topic:")]
    if not (edits or any(map(_is_another_bots, turns))):
        return set()
    found: set[str] = set()
    rare: set[str] = set()
    just_said: set[str] = set()
    brought_up: set[str] = set()
    for turn in turns:
        if turn.id in gone:
            parse = parses.get(turn.id)
            rare |= _rare_words(parse) if parse else _words(turn.text)
            if turn.role != "agent":
                just_said = _nouns(parse) if parse else set()
        elif not turn.quotes:
            words = _words(turn.text)
            if turn.role != "agent":
                just_said = set()
            elif (words & rare | words & just_said) - brought_up:
                found.add(turn.id)
                continue
            brought_up |= words
    return found | {edit.id for edit in edits if _words(edit.name or "") & rare - brought_up}


def _is_another_bots(turn: Turn) -> bool:
    return turn.role == "agent" and not turn.quotes


def _words(text: str) -> set[str]:
    return set(_WORD.findall(fold(text)))


def _nouns(parse: Parse) -> set[str]:
    return _words(" ".join(word.text for word in parse.words if word.upos == "NOUN"))


def _rare_words(parse: Parse) -> set[str]:
    return _words(" ".join(word.text for word in parse.words if _is_rare(word, parse.language)))


def _is_rare(word: Word, language: Language) -> bool:
    if word.upos not in _CONTENT:
        return word.upos == "PROPN"
    form = word.text.lower()
    return not (
        readings(form, language) or any(known_lemma(form, upos, language) for upos in ("NOUN", "ADJ"))
    )
