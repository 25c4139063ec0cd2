"""The weights and thresholds of search, ranking, the brief and the context: `[recall]` in the settings."""

from msgspec import Struct, field


class SearchWeights(Struct, frozen=True, forbid_unknown_fields=True):
    """The weight of each signal in signals.py. `python -m benchmarks.accuracy.search --fit` fits them."""

    words: float = 0.7
    meaning: float = 2.4
    answer: float = 5.2
    speaker: float = 2.6
    first_named: float = 0.4
    period: float = 2.7
    dated: float = 0.5
    dated_for_when: float = 0.9
    novelty: float = 0.3
    importance: float = 1.8
    first_person: float = 0.4
    words_around: float = 2.9
    answer_word: float = 2.1
    opening: float = 1.7
    tokens: float = 3.0
    tokens_continued: float = 3.2
    tokens_nearby: float = 2.6
    tokens_in_session: float = 4.6


class RankWeights(Struct, frozen=True, forbid_unknown_fields=True):
    """The weight of each signal in ranking.py."""

    fit: float = 1.0
    grounded: float = 2.5
    recent: float = 1.0
    revived: float = 1.3
    wrong_person: float = -3.0
    wrong_status: float = -2.0
    wrong_role: float = -1.5
    as_if_alive: float = -3.0
    wrong_tone: float = -3.0


class RankSettings(Struct, frozen=True, forbid_unknown_fields=True):
    weights: RankWeights = field(default_factory=RankWeights)
    latest_turns: int = 30
    """A reply is aligned with this many of the patient's latest turns."""
    recalled_turns: int = 3
    """It is also aligned with up to this many older turns, if their cosine with it is `recalled_above`."""
    recalled_above: float = 0.5
    unlike_words: float = 0.3
    """Two words with a cosine up to this count as unrelated."""
    meaning_words_type: tuple[float, float, float] = (1.0, 1.0, 0.7)
    """The weights, in a reply's fit to a turn, of their vectors, their aligned words and their event types.
    """
    full_fit: float = 0.45
    """A reply that fits this well is fully grounded, so repeating more of the patient's words gains little.
    """
    assumed_fit: float = 0.33
    """A reply that names little is assumed to fit the patient's most pressing turn this well."""
    about_above: float = 1.2
    """A reply is about a turn if this is exceeded by a sum: the turn's fit as a share of the best fit, plus
    its similarity to the best-fitting turn.
    """
    about_softness: float = 0.06
    """The width of the logistic curve around that threshold."""
    said_again: float = 0.3
    """Added to that sum for a later turn that says "again"."""
    person_absent: float = 0.3
    """Subtracted from that sum for a turn that lacks the people whom the reply names."""
    any_news: float = 0.2
    """Added to the strength of feeling of any turn that has some, in finding the most pressing turn."""
    good_news_share: float = 0.6
    """A good feeling counts for this share of an equally strong bad one."""
    news_fading: float = 0.5
    """The feeling is multiplied by the turn's recency raised to this power."""
    felt_tone: float = 0.4
    """The weight of the predicted valence in a reply's tone, where a bright or sober word weighs 1."""
    strong_news: float = 0.4
    """News with this much valence, good or bad, also sets the tone for replies about earlier turns."""
    suiting_tone: float = 0.1
    """A tone that suits the news gains this share of what an unsuitable one loses."""
    lately: float = -1.5
    """Below this recency, which is about a week, the revival signal fades."""
    fresh_half_lives: float = 0.1
    """The unit of age, in half-lives. Recency falls with the logarithm of age, so early days matter most."""


class AnswerSettings(Struct, frozen=True, forbid_unknown_fields=True):
    hits: int = 40
    """An answer is looked for in and around this many hits."""
    window: int = 80
    """In subwords, of which a word has about 1.4: the longest stretch that is read alone."""
    subwords_skimmed: int = 750
    """The length of all those stretches together. The time that an answer takes is proportional to it."""
    sentences: int = 4
    """So many of the sentences that the reader likes best there are then read closely."""
    sentences_by_search: int = 2
    """So are this many of those that are most like the question."""
    least_confidence: float = 0.55
    """Below this estimated chance of being right, there is no answer."""
    least_confidence_over_days: float = 0.75
    """The same for the reader, which often misses a change, where its answers were said on different days."""
    least_item_share: float = 0.6
    """An item of a list must be at least this likely, as a share of the likeliest."""


class RecallSettings(Struct, frozen=True, forbid_unknown_fields=True):
    weights: SearchWeights = field(default_factory=SearchWeights)
    rank: RankSettings = field(default_factory=RankSettings)
    saturation: float = 1.0
    """BM25's k1."""
    length_discount: float = 0.6
    """BM25's b."""
    neighbour_shares: tuple[float, float, float, float] = (0.8, 0.6, 0.7, 0.5)
    """The credit for a matching word in the turn before, the turn after, two before and two after."""
    own_words: float = 1.0
    """Extra credit for a word in the turn itself, so that a neighbour seldom outranks the turn."""
    fading: float = 0.93
    """In `words_around`, the credit for a matching word is multiplied by this for each turn of distance."""
    linked_share: float = 0.85
    """The credit for a pronoun, an alias or an event's type, where the word itself gets 1."""
    shortlist: int = 64
    """This many turns are reranked by comparing them with the query word by word."""
    stand_in: float = 4.0
    """Extra weight for `words` and `meaning` in choosing the shortlist, in place of the reranking signals."""
    least_meaning: float = 0.2
    """A turn that shares no word, person or period with a query about a life is a hit above this cosine."""
    clear_meaning: float = 0.45
    """For any other query, such as "submarine engines", it needs this cosine."""
    same_meaning: float = 0.65
    """It needs this one if it is a mere scrap, or the query is gibberish or in a fourth language."""
    about_a_life: float = 0.2
    """A query is about a life if it has at least this cosine with the mean question about a patient."""
    period_slack_days: float = 4.0
    """The period signal halves every so many days after the period, since things are told after they happen.
    """

    answers: AnswerSettings = AnswerSettings()

    brief_words: int = 250
    """How many of the words said since last time the brief quotes: a minute's reading."""
    brief_lines: int = 3
    """The most lines under a heading about earlier sessions. Twice as many things may be followed up."""
    new_days: int = 7
    """Where no clinician has spoken lately, the brief covers the last session and this many days."""
    distressing_valence: float = -0.3
    due_ahead_days: int = 7
    overdue_days: int = 45
    """A plan whose time passed longer ago than this is no longer listed."""
    quiet_sessions: int = 3
    quiet_days: int = 14
    """A recurring subject has gone quiet once it is absent for `quiet_sessions` and for this many days."""

    context_lines: int = 8
    context_margin: float = 6.5
    """Hits that score this much below the best are left out."""
    context_quote_characters: int = 300
