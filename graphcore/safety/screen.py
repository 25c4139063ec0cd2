"""Screens a turn for risk with three checks: patterns, the answer to a direct question, and the head."""

from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from graphcore.language.settings import LanguageSettings
from graphcore.model.parse import Parse
from graphcore.model.truth import (
    SOURCES_OF_FACT,
    TIMINGS,
    Flag,
    RiskKind,
    Turn,
    gravest_first,
)
from graphcore.safety.answers import match_answer, safety_questions
from graphcore.safety.classifier import Before, read_risks, sounds_despairing
from graphcore.safety.patterns import match_patterns
from graphcore.safety.settings import SafetySettings
from graphcore.safety.signs import SIGNS, Finding, Sign

MESSAGE_LENGTHS = (1, 5, 25, 75)
"""In words. `alone_log_odds` holds between the middle two, and rises to `sure_log_odds` at the outer two.

A scrap of a few words says too little to be flagged on a doubt.
"""


class ScreenedTurn(NamedTuple):
    """A turn, with what the screen needs to judge it."""

    turn: Turn
    parse: Parse | None = None
    """With none, the head does not read the turn, and no model is needed."""
    attended: bool = False
    """A clinician or another listener speaks in its session, so the patient was not alone with the agent."""


def screen(
    said: ScreenedTurn, before: ScreenedTurn | None, settings: SafetySettings, language: LanguageSettings
) -> list[Flag]:
    """A flag for each disclosure in a turn, the gravest first. They get their ids when they are stored.

    `before` is the turn that it follows in its session.
    """
    turn = said.turn
    if not turn.is_screened:
        return []
    explicit = match_patterns(turn.text)
    asked = before.turn if before and before.turn.role not in SOURCES_OF_FACT else None
    if asked and (answer := match_answer(asked.text, turn.text)):
        explicit.append(answer)
    inferred = []
    if said.parse:
        context = _context(turn, before) if before else None
        inferred = read_risks(
            turn.text, said.parse, context, thresholds_for(said, settings), language, explicit
        )
    flags = (
        Flag(
            id="",
            kind=_kind(finding.sign, turn),
            turn_id=turn.id,
            words=turn.text[finding.start : finding.end],
            said_at=turn.said_at,
            session=turn.session,
            start=finding.start,
            timing=finding.timing,
            question=finding.question,
            question_id=asked.id if asked and finding.question else None,
        )
        for finding in _disclosures(explicit, inferred)
    )
    return gravest_first(flags)


def thresholds_for(said: ScreenedTurn, settings: SafetySettings) -> dict[Sign, float]:
    """The log odds that the head needs for each sign: less for suicide in despair that no person heard.

    There a miss means that nobody asks the patient about it. In a session or a long account, every sentence
    is one more chance of a false alarm.
    """
    thresholds = dict.fromkeys(SIGNS, settings.sure_log_odds)
    if not said.attended and said.parse and sounds_despairing(said.parse):
        sure, alone = settings.sure_log_odds, min(settings.alone_log_odds, settings.sure_log_odds)
        length = len(said.turn.text.split())
        thresholds["suicide"] = float(np.interp(length, MESSAGE_LENGTHS, (sure, alone, alone, sure)))
    return thresholds


def _context(turn: Turn, before: ScreenedTurn) -> Before | None:
    """What the head reads before a turn.

    Our agent's reply counts only if it asks about safety. Its other replies quote the patient, and a bare
    DELETE must not be taken for a disclosure because of the words that it deletes.
    """
    earlier = before.turn
    if earlier.moves and not any(safety_questions(earlier.text)):
        return None
    return Before(earlier.text, before.parse, (earlier.role, earlier.speaker) == (turn.role, turn.speaker))


def _disclosures(explicit: list[Finding], inferred: list[Finding]) -> list[Finding]:
    """Join the findings that share words. Two explicit ones of different kinds stay two."""
    disclosures: list[Finding] = []
    for finding in sorted(explicit, key=lambda finding: finding.start):
        alike = [one for one in disclosures if one.sign == finding.sign and one.overlaps(finding)]
        disclosures = [one for one in disclosures if one not in alike] + [_joined([finding, *alike])]
    for finding in inferred:
        same = [one for one in disclosures if one.overlaps(finding)]
        if not same:
            disclosures.append(finding)
            continue
        # A pattern knows the kind better than the head does, but harm done must never be played down.
        gravest = min(same, key=lambda one: SIGNS.index(one.sign))
        joined = _joined([gravest, finding])
        disclosures[disclosures.index(gravest)] = replace(
            joined, sign="harm_done" if finding.sign == "harm_done" else gravest.sign, timing=finding.timing
        )
    return disclosures


def _joined(findings: list[Finding]) -> Finding:
    return Finding(
        findings[0].sign,
        min(finding.start for finding in findings),
        max(finding.end for finding in findings),
        min((finding.timing for finding in findings), key=TIMINGS.index),
        next((finding.question for finding in findings if finding.question), None),
    )


def _kind(sign: Sign, turn: Turn) -> RiskKind:
    if sign != "reported_suicide":
        return sign
    # A companion is there to speak of the patient.
    return "suicide" if turn.role == "companion" else "person_at_risk"
