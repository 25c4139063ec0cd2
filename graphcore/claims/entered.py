"""What a clinician typed: their own claims, and what a word means for this patient."""

import re
from collections.abc import Iterator, Mapping
from datetime import date

from msgspec.structs import replace

from graphcore.claims.resolver import ONE_AT_A_TIME
from graphcore.extract.entity_corrections import EntityCorrections
from graphcore.extract.lexicon.substances import substance_keys
from graphcore.extract.value_keys import value_keys
from graphcore.model.claims import FIELDS, FIGURE, SURE, Claim, Field, State, is_sure
from graphcore.model.graph import Graph
from graphcore.model.ids import SELF, entered_claim_id
from graphcore.model.in_order import spoken_language
from graphcore.model.parse import ROOT, Language, Word
from graphcore.model.text import fold
from graphcore.model.time import When
from graphcore.model.truth import ENTERING_KINDS, Correction
from graphcore.time.years import interval_label

_WORD = re.compile(r"[^\W_]+")


def entered_claims(graph: Graph) -> Iterator[Claim]:
    """The claim that each `claim`, `born`, `died` and `alive` correction makes."""
    corrections = EntityCorrections.of(graph)
    for correction in graph.corrections.values():
        holder_id = corrections.kept(correction.targets[0])
        if correction.kind in ENTERING_KINDS and (holder_id == SELF or holder_id in graph.entities):
            yield _claim(graph, correction, holder_id)


def _claim(graph: Graph, correction: Correction, holder_id: str) -> Claim:
    assert correction.made_at
    is_over = (correction.last or date.max) <= graph.local_day(correction.made_at)
    claim = Claim(entered_claim_id(correction.id), "", 0, 0, correction.made_at, holder_id, "died", "now", "")
    if correction.kind == "born":
        born = When(correction.first, correction.last, "corrected")
        return replace(claim, field="born", value=interval_label(born), born=born)
    if correction.kind != "claim":
        return replace(claim, state="never" if correction.kind == "alive" else "now")
    field = next(one for one in FIELDS if one == correction.field)
    state: State = "past" if is_over else "now"
    value, amount = (correction.name or "").strip(), (correction.amount or "").strip()
    figure = FIGURE.search(amount)
    return replace(
        claim,
        field=field,
        state=state,
        value=value,
        keys=_keys(field, value, spoken_language(graph) or "en"),
        is_name=field in ONE_AT_A_TIME and not value.islower(),
        amount=amount,
        number=float(figure[0].replace(",", ".")) if figure else None,
    )


def with_meaning(claim: Claim, text: str, meanings: Mapping[str, str], language: Language) -> Claim:
    """Explain a defined word that is in a claim's value or follows it: "smoke P (methamphetamine)".

    `text` is the turn's. A claim with no value takes the word from its clause. The claim is then compared by
    the meaning. A drug is filed under `substance`, and counts even if the tagger was unsure, since it did not
    know the word.
    """
    for word, meaning in meanings.items():
        defined = re.compile(rf"(?<!\w){re.escape(word)}(?![\w'’])", re.IGNORECASE)
        longer = re.compile(rf"{re.escape(claim.value)} {defined.pattern}", re.IGNORECASE)
        follows = (longer if claim.value else defined).search(text, claim.start)
        value = follows[0] if follows and follows.start() < claim.end else claim.value
        if defined.search(value):
            may_be_drug = claim.field in ("medication", "substance") or not (claim.value and is_sure(claim))
            is_drug = may_be_drug and substance_keys(_WORD.findall(meaning))
            field: Field = "substance" if is_drug else claim.field
            return replace(
                claim,
                field=field,
                confidence=max(claim.confidence, SURE) if is_drug else claim.confidence,
                value=_explained(value, defined, meaning),
                keys=_keys(field, meaning, language),
                phrase=_explained(claim.phrase, defined, meaning),
            )
    return claim


def _explained(text: str, defined: re.Pattern[str], meaning: str) -> str:
    """The text with the meaning after the word. Empty if it lacks the word."""
    found = defined.search(text)
    return f"{text[: found.end()]} ({meaning}){text[found.end() :]}" if found else ""


def _keys(field: Field, typed: str, language: Language) -> tuple[str, ...]:
    """What typed words are compared by. They are not parsed, so each is taken for a noun."""
    words = [Word(one[0], *one.span(), one[0], "NOUN", {}, ROOT, "root") for one in _WORD.finditer(typed)]
    return value_keys(field, words, language) or (fold(typed),)
