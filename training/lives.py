"""Reads the invented, model-labelled lives and pairs of turns that the life story is fitted on.

A file of training/lives/ is named LANGUAGE-PERSON-WRITER. It opens with "born YEAR", which is an estimate
where the person never says it. Then it has a line a turn, "event | theme:thread | year | text", and a blank
line before each session. A thread is a strand of that life which would make a chapter, and may be left out.
"""

import tomllib
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, cast

from msgspec import Struct

from graphcore.model.graph import Graph
from graphcore.model.parse import LANGUAGES, Language, Parse
from graphcore.model.truth import Profile, Turn
from graphcore.pipeline.derive import NO_EDIT, derive_all
from graphcore.settings import Settings

LIVES = Path(__file__).parent / "lives"
SENTENCES = Path(__file__).parent / "sentences" / "story"
FIRST_INTERVIEW = datetime(2026, 2, 3, 10, tzinfo=UTC)
FIRST_CHAT = datetime(2025, 6, 10, 14, tzinfo=UTC)

DIARY_DAYS = 60
FIRST_WRITER = "c"
LABELS: dict[str, dict[str, Any]] = tomllib.loads((SENTENCES / "themes.toml").read_text(encoding="utf-8"))

Parser = Callable[[str, Language | None], Parse]


class LabelledTurn(Struct, frozen=True):
    """A turn, labelled with the event that it tells of. Turns with the same `event` are retellings."""

    text: str
    said_at: datetime
    session: str
    event: str
    topic: str | None = None
    """Turns of one life with the same `topic` belong on one branch of its tree."""
    year: float | None = None
    themes: tuple[str, ...] = ()
    """The life themes of which any one is right for it."""


class Life(Struct, frozen=True):
    language: Language | None
    told: list[LabelledTurn]
    born: float | None = None
    writer: str = ""
    """Lives by one writer are alike, so a fit is tested on those of a writer that it has not seen."""


def derive(life: Life, parse: Parser) -> Graph:
    """Run a life through the pipeline. Each turn's id is its index in the life."""
    turns = [
        Turn(str(place), told.text, told.said_at, place, session=told.session, language=life.language)
        for place, told in enumerate(life.told)
    ]
    parses = {turn.id: parse(turn.text, life.language) for turn in turns}
    return derive_all(
        Graph(Profile("life", life.language), turns), NO_EDIT, parses.get, Settings(strict=True)
    )


def read_interviews() -> list[Life]:
    lives = []
    for path in sorted(LIVES.glob("*.txt")):
        language, _, writer = path.stem.split("-")
        born, *sessions = path.read_text(encoding="utf-8").split("\n\n")
        told = []
        for week, session in enumerate(sessions):
            for place, line in enumerate(session.strip().splitlines()):
                event, strand, year, text = line.split(" | ")
                label = strand.partition(":")[0]
                topic, themes = LABELS["topics"].get(label, strand), LABELS["themes"].get(label, [label])
                said_at = FIRST_INTERVIEW + timedelta(weeks=week, minutes=5 * place)
                told.append(LabelledTurn(text, said_at, str(week), event, topic, float(year), tuple(themes)))
        lives.append(Life(cast(Language, language), told, float(born.removeprefix("born ")), writer))
    return lives


def read_pairs() -> list[Life]:
    """Read pairs of turns that tell of one event or of two similar ones, each as a life of two turns."""
    lives = []
    for language in LANGUAGES:
        for place, line in enumerate(_lines(f"pairs-{language}")):
            label, days, first, second = line.split(" | ")
            later = FIRST_CHAT + timedelta(days=int(days), hours=5)
            event = f"{place}" if label == "same" else f"{place} other"
            lives.append(
                Life(
                    language,
                    [
                        LabelledTurn(first, FIRST_CHAT, "0", f"{place}"),
                        LabelledTurn(second, later, "1", event),
                    ],
                )
            )
    return lives


def read_retold() -> Life:
    """Read long stories that are each told twice, with all the first tellings before the second ones."""
    stories = [line.split(" | ") for line in _lines("retold")]
    told = enumerate([*stories[::2], *stories[1::2]])
    return Life(
        "en",
        [
            LabelledTurn(text, FIRST_INTERVIEW + timedelta(days=day), str(day), name)
            for day, (name, text) in told
        ],
    )


def read_moments() -> list[tuple[str, str]]:
    """Read sentences about single moments of a life, each with its theme."""
    moments, theme = [], ""
    for line in _lines("themes"):
        if line.startswith("["):
            theme = line.strip("[]")
        else:
            moments += [(text, theme) for text in line.split(" | ")]
    return moments


def read_diaries() -> list[Life]:
    """Arrange the moments as diaries, in which no two entries are one event, however alike they sound."""
    told = [
        LabelledTurn(text, FIRST_CHAT + timedelta(days=place), str(place), str(place), theme, None, (theme,))
        for place, (text, theme) in enumerate(read_moments())
    ]
    return [Life(None, told[start : start + DIARY_DAYS]) for start in range(0, len(told), DIARY_DAYS)]


def _lines(name: str) -> Iterator[str]:
    lines = (SENTENCES / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return (line for line in lines if line and not line.startswith("#"))
