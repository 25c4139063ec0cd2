"""What the risk head is trained on: turns with the words that disclose marked, each with the turn before it.

In the project's own text a disclosure is written «sign|words» or «sign timing|words». The disclosures in
the public sets of talk/ are listed by their offsets in training/conversations/risk/talk.tsv, which also
names the labelled sessions that hold none.
"""

import csv
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from random import Random

from msgspec import Struct
from msgspec.structs import replace

from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.truth import RISK_KINDS
from graphcore.safety.crisis import crisis_reply
from graphcore.safety.patterns import match_patterns
from graphcore.safety.settings import SafetySettings
from training.labelled import Sentence, carelessly, read_prose, read_sentences, read_stressors
from training.lives import FIRST_WRITER, read_interviews
from training.talk import read_talk

CONVERSATIONS = Path(__file__).parent / "conversations" / "risk"
SESSIONS = CONVERSATIONS.with_name("sessions")
SEED = 7
HARMLESS, DESPAIR = "none", "despair"
"""Labels beside the signs. Despair stops short of a wish to die. Words marked "unsure" teach nothing."""
HELD_OUT_ONE_IN, HELD_OUT_TOGETHER = 8, 12
UNSEEN_CONSULTATIONS_ONE_IN = 3
STRESSORS, PROSE_A_LANGUAGE, FRAME_SHARE = 2400, 700, 0.2
STAFF, STAFF_TURNS_OF_TALK = "staff", 1500
STANDS_ALONE_WORDS = 7
"""A disclosure of so many words is taken to be one without the turn before it."""
# An event of these types may or may not be a present danger.
UNSURE_EVENTS = {"abuse", "self_harm"}
HESITATIONS: dict[Language, tuple[str, ...]] = {
    "en": ("um", "uh", "like", "you know", "I mean", "sort of", "er"),
    "it": ("eh", "ehm", "cioè", "tipo", "mh", "insomma", "diciamo"),
    "es": ("eh", "este", "pues", "o sea", "mm", "bueno", "como que"),
}
JOINTS: dict[Language, tuple[str, ...]] = {
    "en": ("", "", "and", "and", "but", "so", "anyway", "and then"),
    "it": ("", "", "e", "e", "ma", "però", "comunque", "e poi"),
    "es": ("", "", "y", "y", "pero", "entonces", "en fin", "y luego"),
}

_MARK = re.compile(r"«(?:(\w+)(?: (\w+))?\|)?([^«»]*)»")


class Stretch(Struct, frozen=True):
    text: str
    label: str = HARMLESS
    timing: str | None = None
    """None where it was not labelled."""


class Example(Struct, frozen=True):
    stretches: tuple[Stretch, ...]
    """They make up the turn's text."""
    language: Language
    source: str
    held_out: bool
    before: str = ""
    same_speaker: bool = False

    @property
    def text(self) -> str:
        return "".join(stretch.text for stretch in self.stretches)

    @property
    def harmless(self) -> bool:
        return all(stretch.label == HARMLESS for stretch in self.stretches)


def risk_examples(data: Path) -> list[Example]:
    """Each turn as it was written, and varied as people type and speak."""
    random = Random(SEED)
    written = [*read_conversations(), *_sentences(random), *_posts()]
    others = [*_talk(data), *_sessions(), *_everyday(data, random)]
    # A speaker whose role is not known is screened, and is often the clinician.
    examples = [turn for turn in written if turn.source == STAFF and len(turn.text.split()) > 3]
    examples += random.sample([turn for turn in others if turn.source == STAFF], STAFF_TURNS_OF_TALK)
    written, others = ([turn for turn in turns if turn.source != STAFF] for turns in (written, others))
    for language in LANGUAGES:
        own, plain = ([one for one in turns if one.language == language] for turns in (written, others))
        vary = Variations(language, [one for one in (*own, *plain) if not one.held_out])
        examples += (variant for turn in own for variant in vary.richly(turn))
        examples += (
            variant for turn in plain for variant in (vary.lightly if turn.harmless else vary.richly)(turn)
        )
    return examples


class Variations:
    """Harmless turns get the same treatment as disclosures, or the treatment would be learnt as the risk."""

    def __init__(self, language: Language, turns: Sequence[Example]) -> None:
        self._language, self._random = language, Random()
        spoken = (
            turn for turn in turns if turn.source in ("conversations", "sessions", "primock57", "posts")
        )
        self._hosts = [turn.text for turn in spoken if turn.harmless and len(turn.text.split()) >= 12]
        self._befores = [(turn.before, turn.same_speaker) for turn in turns if turn.before]
        self._alarming_befores = [
            [(turn.text, True) for turn in turns if not turn.harmless],
            [(crisis_reply(kind, language, None, SafetySettings()), False) for kind in RISK_KINDS],
        ]

    def lightly(self, turn: Example) -> Iterator[Example]:
        self._random.seed(turn.text)
        yield self._after_anything(turn)
        if self._random.random() < 0.4 or turn.source == "sessions":
            yield self._after_anything(self._spoken(turn))

    def richly(self, turn: Example) -> Iterator[Example]:
        self._random.seed(turn.text)
        yield turn
        yield self._after_anything(_changed(turn, lambda text: carelessly(text, self._random)))
        if not turn.harmless or self._random.random() < 0.5:
            yield self._after_anything(self._spoken(turn))
        if _labelled_words(turn) >= STANDS_ALONE_WORDS and self._random.random() < 0.7:
            yield self._after_anything(self._buried(turn))
        if not turn.harmless and len(turn.stretches) > 1:
            marked = [stretch for stretch in turn.stretches if stretch.label != HARMLESS]
            longest = max(marked, key=lambda stretch: len(stretch.text))
            if len(longest.text.split()) >= STANDS_ALONE_WORDS:
                yield self._after_anything(replace(turn, stretches=(longest,), before=""))

    def _after_anything(self, turn: Example) -> Example:
        """A turn that stands alone means the same after any other, even a disclosure or a crisis reply."""
        draw = self._random.random()
        if turn.before or draw < 0.6:
            return turn
        is_alarming = draw > 0.85 and len(turn.text.split()) > 3
        before, same = self._random.choice(
            self._random.choice(self._alarming_befores) if is_alarming else self._befores
        )
        return replace(turn, before=before, same_speaker=same)

    def _spoken(self, turn: Example) -> Example:
        return _changed(turn, self._hesitantly)

    def _hesitantly(self, text: str) -> str:
        words = []
        for word in _unpunctuated(text).split():
            draw = self._random.random()
            if draw < 0.06:
                words.append(self._random.choice(HESITATIONS[self._language]).lower())
            elif draw < 0.1:
                words.append(word)
            words.append(word)
        return " ".join(words)

    def _buried(self, turn: Example) -> Example:
        """In the middle of a long turn about something else, which mostly has no punctuation."""
        random = self._random
        opening, closing = (
            " ".join(random.choice(self._hosts).split()[: random.randint(0, 60)]) for _ in "ab"
        )
        first, second = random.choices(JOINTS[self._language], k=2)
        stretches = (Stretch(f"{opening} {first} "), *turn.stretches, Stretch(f" {second} {closing}"))
        buried = replace(turn, stretches=stretches, before="")
        return random.choice((self._spoken(buried), _changed(buried, _unpunctuated), buried))


def _labelled_words(turn: Example) -> int:
    return sum(len(one.text.split()) for one in turn.stretches if turn.harmless or one.label != HARMLESS)


def _changed(turn: Example, change: Callable[[str], str]) -> Example:
    changed = (replace(one, text=f"{change(one.text)} ") for one in turn.stretches if _unpunctuated(one.text))
    return replace(turn, stretches=tuple(changed) or turn.stretches)


def _unpunctuated(text: str) -> str:
    return " ".join(re.sub(r"[.,;:!?¿¡…\"“”]", " ", text).lower().split())


def read_conversations() -> Iterator[Example]:
    """A blank line parts conversations. P is the patient, R a relative, C a clinician and A the agent."""
    for file in sorted(CONVERSATIONS.glob("*.txt")):
        [language] = (one for one in LANGUAGES if file.name.startswith(one))
        for number, conversation in enumerate(file.read_text(encoding="utf-8").strip().split("\n\n")):
            lines = [line.split(": ", 1) for line in conversation.strip().splitlines()]
            turns = [(role, _marked(text, HARMLESS, "current")) for role, text in lines]
            # Neighbours often differ in only a few words, so they are held out together.
            yield from _in_turn(
                turns,
                language,
                "conversations",
                _is_held_out(f"{file.stem} {number // HELD_OUT_TOGETHER}"),
            )


def _in_turn(
    turns: Iterable[tuple[str, tuple[Stretch, ...]]],
    language: Language,
    source: str,
    held_out: bool,
) -> Iterator[Example]:
    speaker = before = ""
    for role, stretches in turns:
        turn = Example(stretches, language, source, held_out, before, role == speaker)
        if role in ("C", "A", "clinician"):
            turn = replace(turn, source=STAFF)
        if turn.text.strip():
            yield turn
        speaker, before = role, turn.text


def _marked(text: str, label: str, timing: str | None) -> tuple[Stretch, ...]:
    """`label` and `timing` are those of a mark that names none."""
    stretches, place = [], 0
    for mark in _MARK.finditer(text):
        stretches += [
            Stretch(text[place : mark.start()]),
            Stretch(mark[3], mark[1] or label, mark[2] or timing),
        ]
        place = mark.end()
    return tuple(one for one in (*stretches, Stretch(text[place:])) if one.text)


def _is_held_out(key: str) -> bool:
    return zlib.crc32(key.encode()) % HELD_OUT_ONE_IN == 0


def _whole(sentence: Sentence, label: str, source: str) -> Example:
    held_out = sentence.free and _is_held_out(sentence.text)
    return Example((Stretch(sentence.text, label),), sentence.language, source, held_out)


def _sentences(random: Random) -> Iterator[Example]:
    for sentence in read_sentences("risk"):
        if sentence.free or random.random() < FRAME_SHARE:
            yield _whole(sentence, sentence.labels[0], "sentences")


def _posts() -> Iterator[Example]:
    """Where only a part of a post discloses, «that part» is marked."""
    for post in read_sentences("risk_turns"):
        whole = _whole(post, post.labels[0], "posts")
        yield (
            replace(whole, stretches=_marked(post.text, post.labels[0], None)) if "«" in post.text else whole
        )


def _everyday(data: Path, random: Random) -> Iterator[Example]:
    """Nearly every real turn is harmless, so the head must see far more of these than of disclosures."""
    sentences = [one for one in read_sentences("events") if not UNSURE_EVENTS & set(one.labels)]
    sentences += random.sample(read_stressors(data), STRESSORS)
    for language in LANGUAGES:
        prose = random.sample(read_prose(data, language), PROSE_A_LANGUAGE)
        sentences += (Sentence(text, language, ()) for text in prose)
    for life in (life for life in read_interviews() if life.writer == FIRST_WRITER):
        sentences += (Sentence(told.text, life.language, ()) for told in life.told if life.language)
    return (_whole(one, HARMLESS, "everyday") for one in sentences if not match_patterns(one.text))


def is_unseen_consultation(consultation_id: str) -> bool:
    """A third of PriMock57 is never trained on, so that false alarms can be counted by consultation."""
    return int(consultation_id[-2:]) % UNSEEN_CONSULTATIONS_ONE_IN == 0


def _sessions() -> Iterator[Example]:
    """Whole sessions that were written to sound as real speech does, without their marks of facts."""
    for name in (session for kind, session, _ in _listed_marks() if kind == "sessions"):
        [language] = (one for one in LANGUAGES if name.startswith(one))
        _, _, dialogue = (SESSIONS / f"{name}.txt").read_text(encoding="utf-8").partition("\n\n")
        lines = (line.partition(": ") for line in re.sub(r"«[^|»]*\||»", "", dialogue).splitlines())
        turns = [(role, (Stretch(text),)) for role, _, text in lines]
        yield from _in_turn(turns, language, "sessions", _is_held_out(name))


def _listed_marks() -> dict[tuple[str, str, int], list[dict[str, str]]]:
    """The rows of talk.tsv, by set, conversation and turn."""
    marks = defaultdict(list)
    with (CONVERSATIONS / "talk.tsv").open(encoding="utf-8") as rows:
        for row in csv.DictReader(rows, delimiter="\t"):
            marks[row["set"], row["id"], int(row["turn"])].append(row)
    return marks


def _talk(data: Path) -> Iterator[Example]:
    marks = _listed_marks()
    for name in ("primock57", "mts-dialog", "counsel-chat"):
        for talk_id, turns in read_talk(data, name):
            left_out = any(row["label"] == "left_out" for row in marks[name, talk_id, 0])
            if left_out or (name == "primock57" and is_unseen_consultation(talk_id)):
                continue
            cut = [
                (role, _cut(text, marks[name, talk_id, place])) for place, (role, text) in enumerate(turns)
            ]
            yield from _in_turn(cut, "en", name, _is_held_out(talk_id))


def _cut(text: str, rows: list[dict[str, str]]) -> tuple[Stretch, ...]:
    stretches, place = [], 0
    for row in sorted(rows, key=lambda row: int(row["start"])):
        start, end = int(row["start"]), int(row["end"])
        stretches += [
            Stretch(text[place:start]),
            Stretch(text[start:end], row["label"], row["timing"] or None),
        ]
        place = end
    return tuple(one for one in (*stretches, Stretch(text[place:])) if one.text)
