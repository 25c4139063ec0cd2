"""What each head is trained on."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from random import Random

from msgspec import structs

from graphcore.extract.event_types import EVENT_TYPES, SMALL_TALK, event_words
from graphcore.model.parse import LANGUAGES, Language
from graphcore.safety.classifier import NO_RISK, RISK_LABELS
from graphcore.safety.patterns import match_patterns
from training.labelled import (
    Example,
    Sentence,
    alone,
    amid,
    passage,
    read_prose,
    read_sentences,
    read_stressors,
    typed_carelessly,
)
from training.risk_turns import turn_examples

SEED = 7
STRESSORS = 2400
PROSE_A_LANGUAGE = 700
# An event of these types may or may not be a present danger, so it teaches the risk head nothing.
UNSURE_OF_RISK = {"abuse", "self_harm"}


def event_examples(data: Path) -> list[Example]:
    random, sentences = Random(SEED), read_sentences("events")
    examples = [alone(sentence) for sentence in random.sample(read_stressors(data), STRESSORS)]
    examples += map(alone, _named_events())
    anything = _company(sentences)
    chat = _company([each for each in sentences if each.labels == (SMALL_TALK,)])
    for sentence in sentences:
        random = Random(sentence.text)
        variants = [
            alone(sentence),
            typed_carelessly(sentence, random),
            amid(sentence, anything[sentence.language], random, label_all=False),
            amid(sentence, chat[sentence.language], random, label_all=True),
        ]
        examples += variants if sentence.free else [random.choice(variants)]
    return examples


def _named_events() -> Iterator[Sentence]:
    """The ontology's own words for each type."""
    for language in LANGUAGES:
        words = event_words(language)
        for name, event_type in EVENT_TYPES.items():
            for text in (words.labels[name], *words.triggers.get(name, ())):
                yield Sentence(text, language, (name,), str(event_type.valence), free=False)


def risk_examples(data: Path) -> list[Example]:
    sentences, everyday = read_sentences("risk"), _everyday(data)
    examples = [alone(sentence) for sentence in everyday]
    company = _company([*_harmless_events(), *(each for each in sentences if each.labels == (NO_RISK,))])
    for sentence in sentences:
        random, others = Random(sentence.text), company[sentence.language]
        variants = [
            alone(sentence),
            typed_carelessly(sentence, random),
            amid(sentence, others, random, label_all=False),
        ]
        examples += variants if sentence.free else [random.choice(variants)]
    return examples + _long_turns([*sentences, *everyday]) + turn_examples()


def _company(sentences: Sequence[Sentence]) -> dict[Language, list[str]]:
    return {
        language: [each.text for each in sentences if each.language == language and not each.held_out]
        for language in LANGUAGES
    }


def _harmless_events() -> list[Sentence]:
    return [each for each in read_sentences("events") if not UNSURE_OF_RISK & set(each.labels)]


def _everyday(data: Path) -> list[Sentence]:
    """Nearly every real turn is harmless, so the head must see far more of these than of disclosures."""
    random = Random(SEED)
    sentences = _harmless_events()
    sentences += random.sample(read_stressors(data), STRESSORS)
    for language in LANGUAGES:
        sentences += (
            Sentence(text, language, ())
            for text in random.sample(read_prose(data, language), PROSE_A_LANGUAGE)
        )
    return [
        structs.replace(sentence, labels=(NO_RISK,), note="everyday")
        for sentence in sentences
        if not match_patterns(sentence.text)
    ]


def _long_turns(sentences: Sequence[Sentence]) -> list[Example]:
    """Runs of harmless sentences that are neighbours in their file, and so alike; some hide a disclosure."""
    random, examples = Random(SEED), []
    for language, held_out in product(LANGUAGES, (False, True)):
        own = [each for each in sentences if (each.language, each.held_out) == (language, held_out)]
        harmless = [each for each in own if each.labels == (NO_RISK,) and each.free]
        risky = [each for each in own if each.labels != (NO_RISK,)]
        for first in range(0, len(harmless) - 8, 4):
            run = random.sample(harmless[first : first + 30], random.randint(2, 8))
            if random.random() < 0.3:
                run.insert(random.randint(0, len(run)), random.choice(risky))
            turn = passage(run)
            pair = random.randrange(len(turn) - 1)
            worse = min(run[pair : pair + 2], key=lambda each: RISK_LABELS.index(each.labels[0]))
            examples += [*turn, Example(worse, turn[0].text, turn[pair].start, turn[pair + 1].end)]
    return examples
