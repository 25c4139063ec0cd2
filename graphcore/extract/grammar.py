"""The facts of one language that the extraction rules consult. They are in data/*/grammar.toml."""

import re
from functools import cache
from typing import Any, Literal

import msgspec
from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.model.personal import Act, Gender
from graphcore.model.text import fold

Words = frozenset[str]

_NOTE = re.compile(r"\[[^][]*\]|\([^()]*\)")

Frame = Literal[
    "aspect", "habit", "able", "could", "must", "should", "may", "would", "will", "wish", "plan", "going",
    "motion", "decide", "intend", "stop", "fail", "like", "cause", "direct", "perceive", "fear", "dream",
    "say", "accuse", "deny", "hearsay", "think", "wonder", "know",
]  # fmt: skip
"""How a word affects the clause that completes it. docs/extraction.md has an example of each."""

Marker = Literal[
    "negation", "not_negation", "without", "possibility", "almost", "wish", "hearsay", "attribution", "habit",
    "later", "condition", "comparison", "concession", "simultaneous", "complement", "contrast",
    "disjunction", "question_word", "connective", "consequence", "degree", "joking", "waking", "birth_year",
    "figurative", "conversation",
    "summing_up", "recalling", "spared", "still", "ever", "asks_age", "asks_time", "tag", "nowadays",
    "reason", "amending", "mistaken", "own_words", "adding", "unlike_before",
]  # fmt: skip
Cue = Act | Marker
"""A label that the phrases listed under `cues` put on the words that they cover."""
Keyword = Literal["negative", "death", "indirect_death", "loss", "back_channel"]
"""Lists that are searched for in a turn's text, so that they hold even where the parse is wrong.

- `negative`: any negative word, whether or not it denies a clause ("without", "less").
- `death`: a plain word for a death ("died", "funeral").
- `indirect_death`: a phrase that tells of a death without such a word ("put the cat down").
- `loss`: a word that may or may not be about a death ("lost", "passed").
- `back_channel`: what a listener says only to show that they are listening ("mm-hm").
"""


class Pronoun(Struct, frozen=True, forbid_unknown_fields=True):
    forms: Words
    """A form, or a form and its relation where that tells two pronouns apart: "le obj"."""
    person: Literal[1, 2, 3]
    plural: bool = False
    either_number: bool = False
    gender: Gender | None = None
    refers_to: Literal["person", "thing", "either"] = "person"
    clitic: bool = False
    dative: bool = False
    reflexive: bool = False
    only_as_object: bool = False
    """The form is a pronoun only when parsed as an object: Italian "ci" is otherwise "there"."""


class Ending(Struct, frozen=True, forbid_unknown_fields=True):
    """Events (`by`) that put an end to some states (`ends`): retiring ends working."""

    by: Words
    ends: Words


class Death(Struct, frozen=True, forbid_unknown_fields=True):
    """The words that say or imply that someone is dead."""

    of_subject: Words
    """Predicates whose subject is dead: "die"."""
    alive: Words
    """Predicates that state a death when negated: "no longer alive"."""
    of_object: Words
    """Verbs whose object is dead: "bury"."""
    nouns: Words
    """Nouns whose possessor is dead: "Tom's grave"."""
    adjectives: Words
    """Adjectives whose noun is dead: "my late wife"."""


class Answering(Struct, frozen=True, forbid_unknown_fields=True):
    """The words that a short answer leaves out, which are needed to make a statement of it."""

    particles: Words
    """The words for yes and no."""
    ambiguous_particles: Words
    """Those that, as written, are also a negation, a conjunction or a pronoun: the Spanish "no" and "si"."""
    negator: str
    be: str
    have: str
    object: str
    after_preposition: str
    """The first-person pronoun in those two places."""
    pronouns: dict[str, str]
    possessives: dict[str, str]
    """What other words that address someone become in their answer: "yourself", "your"."""
    when_denied: dict[str, str]
    """What "still" becomes after a no."""
    year: str
    age: str
    years: str
    """The words that make a bare number a time: "IN 1968", "AT 15 YEARS"."""
    do: str | None = None
    """The auxiliary that only questions and negations have, if there is one."""
    endings: tuple[Ending, ...] = ()
    """If "no" is ambiguous, the events after which it is an answer: "¿Trabaja?" "No me jubilé"."""


class Grammar(Struct, frozen=True, forbid_unknown_fields=True):
    """One language's switches and word lists. Words are compared without case or accents."""

    null_subjects: bool
    """Any clause may leave its subject out, and none needs a dummy "it": "piove"."""
    verbs_mark_person: bool
    """A finite verb's ending gives its subject's person and number."""
    marks_imperative: bool
    """The imperative has its own form. Otherwise a bare verb with no subject is a request."""
    clitic_climbing: bool
    """An infinitive's object pronoun may stand on the verb above it: "lo voglio vedere"."""
    inverts_questions: bool
    """A question word is followed by an auxiliary, unless it is the subject: "where did she go"."""
    article_as_possessive: bool
    """A kin term with an article belongs to the subject: "Luca ha chiamato la moglie"."""
    age_with_have: bool
    """An age is told with "have" ("ho vent'anni"), and not with "be"."""
    progressive_going_to: bool
    """"Go" makes a future only in the progressive ("am going to"), unlike in "voy a"."""
    think_means_plan: bool
    """"Think" in the present with an infinitive states a plan: "pienso ir"."""
    negative_concord: bool
    """A negative word after the verb only repeats one before it: "non viene nessuno"."""
    same_first_and_third: Words
    """Tenses and moods whose first and third persons singular look alike."""
    self_name: str
    """The name of the patient's own entity."""
    we: str
    unknown_subject: str
    """The name of an entity that stands for a null subject with no antecedent."""
    sample: str
    """A sentence that goes through every stage, to warm a process up."""
    pronouns: tuple[Pronoun, ...]
    possessives: tuple[Pronoun, ...]
    polite: Words
    """Third-person pronouns and possessives by which a clinician may address the patient."""
    relatives: Words
    indefinite_articles: Words
    perfect_auxiliaries: Words
    question_openers: Words
    """Auxiliaries that open a yes-or-no question."""
    of: Words
    personal_prepositions: Words
    """Prepositions that mark a person as an object or a recipient."""
    place_prepositions: Words
    direction_prepositions: Words
    origin_prepositions: Words
    """They say where someone is known from: "Tom from work"."""
    saints: Words
    """Titles that make a name a church's or a town's: "St"."""
    company_prepositions: Words
    vague_nouns: Words
    """Nouns that name no entity: "thing"."""
    vague_values: Words
    """Words that name no one job, medicine or home: "my tablets"."""
    vague_alone: Words
    """Vague unless they are a determined subject or object: "of course", but "finished the course"."""
    units: Words
    """Units of measure, which name no entity: "mg"."""
    portions: Words
    """Nouns that only give an amount if "of" and a thing follow: "two glasses of wine"."""
    familiar_kin: Words
    """Kin terms that are the speaker's own relatives even with an article: "la mamma"."""
    qualifiers: dict[str, Words]
    """Words that tell two relatives apart, by their meaning: "older", "younger"."""
    copulas: Words
    intransitive: Words
    reflexive: Words
    """Verbs whose "me" is as a rule the subject itself."""
    having: Words
    owning: Words
    parting_with: Words
    """Predicates that end the `owning` of their object: "sell"."""
    light_verbs: Words
    """Verbs whose object noun carries the meaning: "take a walk"."""
    empty_verbs: Words
    """Verbs that say nothing with no object or complement."""
    contractions: dict[str, str]
    """By form and lemma: what to write where a predicate would begin with one."""
    naming: Words
    """Words that introduce a name: "called"."""
    happening: Words
    """Verbs that only say that an event took place."""
    impersonal: Words
    """Predicates that have no real subject: "rain", "seem"."""
    experiencer: Words
    """Verbs whose object is the one who feels: "piacere"."""
    stative: Words
    talking: Words
    imagining: Words
    """Verbs of the frame `dream` that are done awake."""
    feelings: Words
    age_words: Words
    frames: dict[Frame, Words]
    cues: dict[Cue, Words]
    event_types: dict[str, Words]
    """Phrases that name a type of event, beyond the ontology's single words."""
    answering: Answering
    death: Death
    keywords: dict[Keyword, tuple[str, ...]]


class Tables:
    """A grammar's lists, inverted for look-up by word."""

    def __init__(self, grammar: Grammar) -> None:
        self.pronoun = {form: pronoun for pronoun in grammar.pronouns for form in pronoun.forms}
        self.possessive = {form: pronoun for pronoun in grammar.possessives for form in pronoun.forms}
        self.frame = {word: frame for frame, words in grammar.frames.items() for word in words}
        self.qualifier = {word: name for name, words in grammar.qualifiers.items() for word in words}
        self.event_type = {word: name for name, words in grammar.event_types.items() for word in words}
        self.light_verbs = grammar.light_verbs | grammar.having
        self.cues: dict[str, set[Cue]] = {}
        """The cues of each phrase, by its `letters`.

        Every prefix of a phrase is a key too, to end a search early.
        """
        listed = {phrase for phrases in grammar.cues.values() for phrase in phrases}
        self.one_word = listed - {letters(phrase) for phrase in listed if not phrase.isalpha()}
        """These never match across words: "ma i" is not "mai"."""
        for cue, phrases in grammar.cues.items():
            for phrase in map(letters, phrases):
                for length in range(1, len(phrase)):
                    self.cues.setdefault(phrase[:length], set())
                self.cues.setdefault(phrase, set()).add(cue)


def letters(phrase: str) -> str:
    """Strip spaces, apostrophes and hyphens, so that "I don't know" and "i dont know" match one phrase."""
    return phrase.replace(" ", "").replace("'", "").replace("-", "")


@cache
def grammar_of(language: Language) -> Grammar:
    return msgspec.convert(_folded(read_data(f"{language}/grammar", dict[str, Any])), Grammar)


@cache
def tables_of(language: Language) -> Tables:
    return Tables(grammar_of(language))


def has_keyword(keyword: Keyword, text: str, language: Language) -> bool:
    """Whether the text holds a word or phrase of that list."""
    return _keyword_pattern(keyword, language).search(fold(text)) is not None


def is_back_channel(text: str, language: Language) -> bool:
    """Whether the text is nothing but a listener's noises, with any transcriber's notes: "Mm. [nods]"."""
    return not any(
        map(str.isalnum, _keyword_pattern("back_channel", language).sub("", fold(_NOTE.sub("", text))))
    )


@cache
def _keyword_pattern(keyword: Keyword, language: Language) -> re.Pattern[str]:
    choices = "|".join(grammar_of(language).keywords[keyword]).replace(" ", r"\s{1,3}")
    return re.compile(rf"\b(?:{choices})\b")


def _folded(value: object) -> object:
    """Fold every word of every list in the data."""
    if isinstance(value, dict):
        return {key: _folded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [fold(item) if isinstance(item, str) else _folded(item) for item in value]
    return value
