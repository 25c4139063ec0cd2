"""The weights and thresholds of search, reply selection, the brief and the context."""

from msgspec import Struct, field


class SearchWeights(Struct, frozen=True, forbid_unknown_fields=True):
    """One for each signal of signals.py."""

    words: float = 3.0
    words_with_previous: float = 2.0
    words_nearby: float = 2.0
    words_in_session: float = 2.0
    meaning: float = 4.0
    meaning_of_previous: float = 2.0
    speaker: float = 2.0
    people: float = 1.5
    period: float = 3.0
    dated: float = 1.0
    length: float = 1.0
    tokens: float = 4.0


class RankWeights(Struct, frozen=True, forbid_unknown_fields=True):
    """One for each signal of rank.py."""

    grounded: float = 3.0
    recent: float = 1.0
    revived: float = 1.0
    wrong_person: float = -3.0
    wrong_status: float = -2.0
    wrong_tone: float = -2.0


class RankSettings(Struct, frozen=True, forbid_unknown_fields=True):
    weights: RankWeights = field(default_factory=RankWeights)
    latest_turns: int = 30
    """A reply is aligned with so many of the patient's last turns, and with a few older ones like it."""
    recalled_turns: int = 3
    recalled_above: float = 0.5
    unlike_words: float = 0.3
    """The cosine up to which two words have nothing in common."""
    about_share: float = 0.7
    """A reply is about every turn that it fits this well, as a share of its best fit."""
    about_softness: float = 0.03
    fresh_half_lives: float = 0.1
    """Recency falls with the logarithm of age, in this unit: a day matters at first, and later a month."""


class RecallSettings(Struct, frozen=True, forbid_unknown_fields=True):
    weights: SearchWeights = field(default_factory=SearchWeights)
    rank: RankSettings = field(default_factory=RankSettings)
    saturation: float = 0.6
    """BM25's k1."""
    length_discount: float = 0.3
    """BM25's b."""
    shortlist: int = 60
    """So many turns are compared with the query word by word."""
    least_meaning: float = 0.2
    """A turn that shares no word, person or period with the query is a hit only above this cosine."""
    period_slack_days: float = 4.0
    """Things are told some days after they happen: the period's signal halves in this time."""

    answer_turns: int = 200
    """A direct answer reads so many hits."""
    same_word: float = 0.7
    """Words of a question and a turn with no key in common are taken as one above this cosine."""
    sure_type: float = 0.5
    same_subject: float = 0.4
    """Failing that, a telling answers if its type is the question's, that likely, and its turn that alike."""

    brief_lines: int = 5
    """For each heading but the flags, which are all shown."""
    new_days: int = 7
    """New is what was first told in the last session, or within so many days."""
    distressing_valence: float = -0.3
    due_ahead_days: int = 7
    overdue_days: int = 45
    """A plan whose time passed longer ago than this is no longer listed."""
    quiet_sessions: int = 3
    quiet_days: int = 14
    """A subject of several sessions has gone quiet when it is absent for both so many sessions and days."""

    context_lines: int = 8
    context_quote_characters: int = 300
