"""What the agent says when there is a risk, or when it cannot work. No model and no store is needed."""

from msgspec import Struct

from graphcore.data.files import read_data
from graphcore.model.parse import Language
from graphcore.model.truth import RiskKind
from graphcore.safety.helplines import Audience, Helpline, Helplines, in_language, read_helplines
from graphcore.safety.settings import SafetySettings


class CrisisWords(Struct, frozen=True):
    local_emergency: str
    crisis_line: str
    abuse_line: str
    advice_line: str
    unknown_line: str
    other_lines: str
    last_of_several: str
    flagged: str
    keep_talking: str
    failure: str
    offline: str
    audiences: dict[Audience, str]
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
    unsaved: str | None = None,
) -> str:
    """The reply to a disclosure of risk, with the help numbers.

    `again` says that the session has had this reply once, and `companion` that a relative or friend speaks.
    `unsaved` is the sentence that says that the message was not stored. With it, the reply promises
    neither that the clinician will see the message nor that the conversation can go on.
    """
    words = _words(language)
    about_another = companion and kind in ("suicide", "self_harm")
    template = (words.again if again else words.first)["person_at_risk" if about_another else kind]
    reply = template.format(
        **help_numbers(language, country, settings, kind),
        flagged=unsaved or ("" if again else words.flagged),
        keep_talking="" if unsaved else words.keep_talking,
    )
    return " ".join(reply.split())


def failure_reply(language: Language, country: str | None, settings: SafetySettings) -> str:
    return with_numbers(_words(language).failure, language, country, settings)


def offline_reply(language: Language, country: str | None, settings: SafetySettings) -> str:
    """The text for a browser that cannot reach the server. It suits any risk, as nothing was screened."""
    numbers = help_numbers(language, country, settings)
    abuse_line = help_numbers(language, country, settings, "abuse")["helpline"]
    return _words(language).offline.format(**numbers, abuse_line=abuse_line)


def with_numbers(template: str, language: Language, country: str | None, settings: SafetySettings) -> str:
    """Fills in {emergency} and {helpline}, where no particular risk is known."""
    return template.format(**help_numbers(language, country, settings))


def help_numbers(
    language: Language, country: str | None, settings: SafetySettings, kind: RiskKind = "suicide"
) -> dict[str, str]:
    """The values of the slots `emergency`, a number or words for it, and `helpline`, whole sentences."""
    known = read_helplines(settings.helplines).get((country or "").upper())
    if known is None:
        return {"emergency": _words(language).local_emergency, "helpline": _words(language).unknown_line}
    return {"emergency": in_language(known.emergency, language), "helpline": _offer(known, kind, language)}


def _offer(known: Helplines, kind: RiskKind, language: Language) -> str:
    """Sentences that give the helplines for this risk, and the directory if those do not serve everyone."""
    words, own = _words(language), known.abuse if kind == "abuse" else known.crisis
    numbers = [in_language(own, language)] if own else []
    numbers += [labelled(line, language) for line in known.fitting(kind)]
    if not numbers:
        return words.unknown_line
    *others, last = numbers
    listed = f"{', '.join(others)} {words.last_of_several} {last}" if others else last
    sentence = {"abuse": words.abuse_line, "person_at_risk": words.advice_line}.get(kind, words.crisis_line)
    offer = sentence.format(number=listed)
    return offer if known.serve_everyone(kind) else f"{offer} {words.other_lines}"


def labelled(line: Helpline, language: Language) -> str:
    """A number with whom it is for, "016 (for women facing violence)", so that no gender is assumed."""
    labels = (line.area, line.name, _words(language).audiences[line.audience], line.note)
    return f"{line.number} ({', '.join(in_language(label, language) for label in labels if label)})"


def _words(language: Language) -> CrisisWords:
    return read_data(f"{language}/crisis", CrisisWords)
