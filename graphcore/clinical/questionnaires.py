"""The questionnaires whose totals a clinician can enter, with their published bands and their LOINC codes."""

from typing import NamedTuple

from msgspec import Struct

from graphcore.model.entries import HIGHEST_TOTALS, Instrument


class Band(Struct, frozen=True):
    name: str
    lowest: int
    highest: int


class Questionnaire(NamedTuple):
    loinc: str
    loinc_name: str
    cut_offs: dict[str, int]
    """The lowest total of each band."""


QUESTIONNAIRES: dict[Instrument, Questionnaire] = {
    "PHQ-9": Questionnaire(
        "44261-6",
        "Patient Health Questionnaire 9 item (PHQ-9) total score [Reported]",
        {"minimal": 0, "mild": 5, "moderate": 10, "moderately_severe": 15, "severe": 20},
    ),
    "GAD-7": Questionnaire(
        "70274-6",
        "Generalized anxiety disorder 7 item (GAD-7) total score [Reported.PHQ]",
        {"minimal": 0, "mild": 5, "moderate": 10, "severe": 15},
    ),
    "AUDIT": Questionnaire(
        "75624-7",
        "Total score [AUDIT]",
        {"low_risk": 0, "hazardous": 8, "harmful": 16, "possible_dependence": 20},
    ),
}


def bands(instrument: Instrument) -> tuple[Band, ...]:
    """From the lowest."""
    cut_offs = QUESTIONNAIRES[instrument].cut_offs
    ends = [*list(cut_offs.values())[1:], HIGHEST_TOTALS[instrument] + 1]
    return tuple(
        Band(name, lowest, end - 1) for (name, lowest), end in zip(cut_offs.items(), ends, strict=True)
    )


def band_of(instrument: Instrument, total: int) -> str:
    return next(band.name for band in bands(instrument) if total <= band.highest)
