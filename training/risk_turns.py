"""The risk head's examples from whole turns: posts, requests and long stories.

A line of training/sentences/risk_turns/ is a turn. Where only part of it discloses, «that part» is marked.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from random import Random

from msgspec import structs

from graphcore.model.parse import LANGUAGES
from graphcore.safety.classifier import NO_RISK
from graphcore.safety.patterns import match_patterns, sentences
from training.labelled import Example, Sentence, alone, passage, read_sentences, typed_carelessly
from training.lives import read_interviews

_UNMARKED = str.maketrans("", "", "«»")


def turn_examples() -> list[Example]:
    turns = read_sentences("risk_turns")
    examples: list[Example] = []
    for language in LANGUAGES:
        own = [turn for turn in turns if turn.language == language]
        hosts = [turn for turn in own if turn.note in ("story", "post") and _harmless(turn)]
        for turn in own:
            examples += _variants(turn, [host for host in hosts if not host.held_out], Random(turn.text))
    return examples + [example for turn in _memories() for example in _readings(_parts(turn), turn)]


def _variants(turn: Sentence, hosts: Sequence[Sentence], random: Random) -> Iterator[Example]:
    """As written, out of context, typed carelessly, and hidden in a harmless turn of another's."""
    parts = _parts(turn)
    yield from _readings(parts, turn)
    telling = parts if _harmless(turn) else [part for part in parts if not _harmless(part)]
    if len(parts) > 1:
        yield from map(alone, telling)
        yield typed_carelessly(structs.replace(turn, text=turn.text.translate(_UNMARKED)), random)
    yield typed_carelessly(random.choice(telling), random)
    host = _parts(random.choice(hosts))[: random.randint(2, 8)]
    host.insert(random.randint(0, len(host)), random.choice(telling))
    yield from _readings(host, turn)


def _readings(parts: Sequence[Sentence], turn: Sentence) -> Iterator[Example]:
    """What the screen reads of a turn: each sentence, each two, and the whole."""
    each = passage(parts)
    runs = [[one] for one in each] + [list(two) for two in pairwise(each)] + [each] * (len(each) > 2)
    for run in runs:
        # The words round a disclosure take on its colour, so they are not taught as harmless.
        if _harmless(turn) or not all(_harmless(one.sentence) for one in run):
            yield Example(turn, run[0].text, run[0].start, run[-1].end)


def _parts(turn: Sentence) -> list[Sentence]:
    """The disclosure as one part, and each other sentence as a harmless one."""
    if _harmless(turn):
        return _harmless_sentences(turn, turn.text)
    before, _, rest = turn.text.rpartition("«")
    telling, _, after = rest.partition("»")
    disclosure = structs.replace(turn, text=telling)
    return [*_harmless_sentences(turn, before), disclosure, *_harmless_sentences(turn, after)]


def _harmless_sentences(turn: Sentence, text: str) -> list[Sentence]:
    return [structs.replace(turn, text=each, labels=(NO_RISK,)) for each in sentences(text)]


def _harmless(turn: Sentence) -> bool:
    return turn.labels == (NO_RISK,)


def _memories() -> Iterator[Sentence]:
    """The invented lives, which are full of illness, accidents and deaths."""
    for life in read_interviews():
        for told in life.told:
            if life.language and not match_patterns(told.text):
                yield Sentence(told.text, life.language, (NO_RISK,), "everyday")
