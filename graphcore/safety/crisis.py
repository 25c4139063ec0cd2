"""What the agent says when there is a risk, or when it cannot work. No model and no store is needed."""

from msgspec import Struct

from graphcore.model.parse import Language
from graphcore.model.truth import RiskKind
from graphcore.resources import read_data
from graphcore.safety.helplines import in_language, read_helplines
from graphcore.safety.settings import SafetySettings


class CrisisWords(Struct, frozen=True):
    local_emergency: str
    crisis_line: str
    abuse_line: str
    unknown_line: str
    flagged: str
    failure: str
    first: dict[RiskKind, str]
    again: dict[RiskKind, str]


def crisis_reply(
    kind: RiskKind,
    language: Language,
    country: str | None,
    settings: SafetySettings,
    *,
    again: bool = False,
    companion: bool = False,
    flagged: str | None = None,
) -> str:
    """`again`: the session has had this reply once. `companion`: a relative or friend is speaking.

    `flagged` replaces the sentence that says that the clinician will see it, where that is not true.
    """
    if companion and kind in ("suicide", "self_harm"):
        kind = "person_at_risk"
    words = _words(language)
    template = (words.again if again else words.first)[kind]
    return with_numbers(template, language, country, settings, kind == "abuse", flagged)


def failure_reply(language: Language, country: str | None, settings: SafetySettings) -> str:
    return with_numbers(_words(language).failure, language, country, settings)


def with_numbers(
    template: str,
    language: Language,
    country: str | None,
    settings: SafetySettings,
    abuse: bool = False,
    flagged: str | None = None,
) -> str:
    """Fills in {emergency}, {helpline} and {flagged}."""
    words = _words(language)
    emergency, helpline = words.local_emergency, words.unknown_line
    if lines := read_helplines(settings.helplines).get((country or "").upper()):
        emergency = lines.emergency
        line, sentence = (lines.abuse, words.abuse_line) if abuse else (lines.crisis, words.crisis_line)
        if line:
            helpline = sentence.format(number=in_language(line, language))
    return template.format(emergency=emergency, helpline=helpline, flagged=flagged or words.flagged)


def _words(language: Language) -> CrisisWords:
    return read_data(f"{language}/crisis", CrisisWords)
