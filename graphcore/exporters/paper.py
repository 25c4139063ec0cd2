"""The size of paper on which a document is laid out."""

from typing import Literal

Paper = Literal["a4", "letter"]

PAPER_MM: dict[Paper, tuple[float, float]] = {"a4": (210, 297), "letter": (215.9, 279.4)}
LETTER_COUNTRIES = frozenset(["US", "CA", "MX", "CL", "CO", "CR", "GT", "NI", "PA", "PH", "PR", "SV", "VE"])


def paper_of(country: str | None) -> Paper:
    return "letter" if country in LETTER_COUNTRIES else "a4"
