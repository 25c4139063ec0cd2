"""Loads data/LANGUAGE/goals.toml, and reduces a task's words to what an outcome is recognised by."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec import Struct
from Stemmer import Stemmer

from graphcore.clinical.phrases import Pattern, Stretch, compiled
from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.model.text import fold


class GoalWords(Struct, frozen=True):
    assigns: Pattern
    """What follows is a task: "I'd like you to"."""
    invites: Pattern
    """What follows is a task only with `trying` or `between_sessions`: "could you"."""
    advises: Pattern
    """A clinician gives advice, or says what they will do: "I'll refer you"."""
    idle: Pattern
    """What follows is wished for, and not aimed at: "if only"."""
    apology: Pattern
    """A courtesy, and not the feeling of being sorry."""
    pointers: Pattern
    """Words that stand for a task which was named earlier: "that"."""
    fillers: Pattern
    trying: Pattern
    between_sessions: Pattern
    in_session: Pattern
    """The task is for now, unless it has `between_sessions`: "tell me"."""
    assent: Pattern
    reluctance: Pattern
    negation: Pattern
    yes: Pattern
    not_yet: Pattern
    asks_outcome: Pattern
    """A question about something done: "did you"."""
    asks_how: Pattern
    """A question about how something went, which needs no verb of the task's."""
    homework: Pattern
    giving_up: Pattern
    postponing: Pattern
    missing: Pattern
    """Says without a negation that something was not done: "I forgot"."""
    stopping: Pattern
    by_degrees: Pattern
    """A goal with these words has no point at which it is reached: "drink less"."""
    head_is_last: bool
    """The main noun of a phrase is its last: "a sleep diary", but "un diario del sonno"."""
    doing: frozenset[str]
    """Verbs that can stand for any task's own: "I did the diary"."""
    determiners: frozenset[str]
    """The word after one of these is no verb."""
    open_ends: frozenset[str]
    """Words that are left at the end of a task that was cut short."""
    subordinators: frozenset[str]
    """Words that begin with one of these are an aside, and no task."""
    function_words: frozenset[str]


@cache
def goal_words(language: Language) -> GoalWords:
    data = read_data(f"{language}/goals", dict[str, list[str] | str | bool])
    patterns = {name: compiled(one) for name, one in data.items() if isinstance(one, list)}
    lists = {name: frozenset(fold(one).split()) for name, one in data.items() if isinstance(one, str)}
    return GoalWords(**patterns, **lists, head_is_last=data["head_is_last"] is True)  # type: ignore[arg-type]


@lru_cache(maxsize=50_000)
def stem(word: str, language: Language) -> str:
    """With no vowel at its end, which the stemmer leaves on some forms once their accent is folded away."""
    found = str(Stemmer(language, 0).stemWord(fold(word)))
    return found if language == "en" else found[:3] + found[3:].rstrip("aeiou")


def content(tokens: Iterable[str], language: Language) -> list[str]:
    """The stems of the tokens that are no function words, numbers or times."""
    return [found for token in tokens if (found := _content_stem(token, language))]


@lru_cache(maxsize=50_000)
def _content_stem(token: str, language: Language) -> str:
    words = goal_words(language)
    is_empty = not token.isalpha() or token in words.function_words or token in words.determiners
    return "" if is_empty else stem(token, language)


@cache
def doing_stems(language: Language) -> frozenset[str]:
    return frozenset(stem(verb, language) for verb in goal_words(language).doing)


class Task(NamedTuple):
    """What is to be done, as stems."""

    verbs: frozenset[str]
    """Without those that say nothing alone, such as "do"."""
    head: str
    """The main noun of its first noun phrase. Empty if it has none."""
    objects: frozenset[str]
    """All that follows the verbs."""
    light_verbs: frozenset[str] = frozenset()

    @property
    def stems(self) -> frozenset[str]:
        return self.verbs | self.objects


def names_task(said: Stretch, language: Language) -> bool:
    """False for words that do not say what is to be done: "try that", "get it back"."""
    task = task_of(said, language)
    return bool(task.objects or (task.verbs and not said.has(goal_words(language).pointers)))


def task_of(said: Stretch, language: Language, verb: str | None = None) -> Task:
    """Read words that begin with their verb or, if `verb` is given, that follow it."""
    words, tokens = goal_words(language), said.tokens
    opening = next((place for place, token in enumerate(tokens) if _content_stem(token, language)), 0)
    if verb or words.determiners.intersection(tokens[:opening][-1:]):
        verbs, rest = [stem(verb, language)] if verb else [], tokens
    else:
        verbs, rest = content(tokens[: opening + 1], language), tokens[opening + 1 :]
    phrase: list[str] = []
    for token in rest:
        if found := _content_stem(token, language):
            phrase.append(found)
        elif phrase:
            break
    own = frozenset(verbs) - doing_stems(language)
    if not own and len(phrase) == 1:
        # The noun says what is done: "go for a walk".
        own = frozenset(phrase)
    head = phrase[-words.head_is_last] if phrase else ""
    return Task(own, head, frozenset(content(rest, language)), frozenset(verbs) - own)
