"""The Jinja environment of the pages, one for each language."""

from calendar import monthrange
from datetime import date, datetime, tzinfo
from functools import cache, partial
from pathlib import Path
from typing import get_args
from unicodedata import normalize

from babel import Locale
from babel.dates import format_date, format_time
from jinja2 import Environment

from graphcore.clinic.translations import explained, words
from graphcore.clinical.note_quotes import with_sources
from graphcore.clinical.review import claim_view, waiting
from graphcore.exporters.notes import text_of
from graphcore.exporters.templating import LOCALES, template_environment
from graphcore.extract.lexicon.people import roles, term_for
from graphcore.language.names import language_names
from graphcore.model.by_turn import ByTurn
from graphcore.model.graph import Graph
from graphcore.model.ids import turn_of
from graphcore.model.lead_in import lead_in
from graphcore.model.parse import LANGUAGES, Language
from graphcore.model.personal import Entity, Gender, Unit
from graphcore.model.sessions import Sessions, has_clock, is_story
from graphcore.pipeline.notebook import addenda, listed_notes, new_note_id, open_alerts, person_of
from graphcore.search.lines import line_of
from graphcore.search.lookups import describe_entity, quote
from graphcore.web.access_log import subject_in_words
from graphcore.web.site import patient_url

STATIC = Path(__file__).parent / "static"
TEMPLATES = Path(__file__).parent / "templates"
NOT_COUNTRIES = frozenset(
    ["AC", "CP", "CQ", "DG", "EA", "EU", "EZ", "IC", "QO", "TA", "UN", "XA", "XB", "ZZ"]
)
"""Babel's codes for unions, test locales and parts of countries, which ISO 3166 does not assign."""


def prepare_templates() -> None:
    """Compile every template now, so that no visitor has to wait for that."""
    for environment in map(templates, LANGUAGES):
        for name in environment.list_templates():
            environment.get_template(name)


@cache
def templates(language: Language) -> Environment:
    """The environment for a language, with the values and filters that the pages use."""
    locale = Locale.parse(LOCALES[language])
    environment = template_environment(language, TEMPLATES)
    environment.globals.update(
        languages={code: str(Locale(code).display_name).capitalize() for code in LANGUAGES},
        months=locale.months["stand-alone"]["wide"],
        countries=_countries(locale),
        language_names=partial(language_names, shown_in=language),
        patient_url=patient_url,
        quote_of=quote,
        turn_of=turn_of,
        unit_at=_unit_at,
        relations_of=lambda graph, turn_id: graph.index(ByTurn).relations(turn_id),
        units_of=lambda graph, turn_id: graph.index(ByTurn).units(turn_id),
        claim_view=claim_view,
        waiting_for_review=waiting,
        role_word=partial(_role_word, language),
        days_in_words=partial(_days_in_words, locale),
        role_words=_role_words(language),
        is_story=is_story,
        line_of=line_of,
        lead_in_of=lead_in,
        has_clock=has_clock,
        session_names=lambda graph: graph.index(Sessions).by_name,
        new_note_id=new_note_id,
        notes_on=listed_notes,
        note_addenda=addenda,
        note_alerts=open_alerts,
        note_person=person_of,
        note_sources=with_sources,
        note_text=partial(text_of, language=language),
        described=partial(describe_entity, language=language),
    )
    environment.filters.update(
        day=partial(format_date, format="long", locale=locale),
        short_day=lambda day, with_year: format_date(day, "MMM y" if with_year else "d MMM", locale),
        clock=lambda local: format_time(local.time(), "short", None, locale),
        explained=partial(explained, language=language),
        left_out=partial(_left_out, language),
        logged=partial(subject_in_words, language=language),
        moment=partial(_moment, locale),
    )
    return environment


def _unit_at(graph: Graph, record_id: str) -> Unit | None:
    """The unit that a derived id points into. A relation that was marked as false has left nothing else."""
    offset = record_id.rpartition(":")[2]
    units = graph.index(ByTurn).units(turn_of(record_id)) if offset.isdecimal() else []
    return next((unit for unit in units if unit.start <= int(offset) < unit.end), None)


def _role_words(language: Language) -> list[str]:
    """The relationships that a clinician can choose from."""
    single = [role.concept for role in roles().values() if role.relationship and not role.collective]
    terms = {term_for(concept, language, gender) for concept in single for gender in get_args(Gender)}
    return sorted(filter(None, terms))


def _left_out(language: Language, title: str) -> str:
    """A line that an import leaves out. If it ends in the importer's reason, that is translated."""
    for key, reason in words("en")["left_out"].items():
        if title.endswith(reason):
            return title.removesuffix(reason) + words(language)["left_out"][key]
    return title


def _role_word(language: Language, concept: str, entity: Entity | None) -> str:
    return term_for(concept, language, entity.gender if entity else None) or concept.rpartition(":")[2]


def _days_in_words(locale: Locale, first: date | None, last: date | None) -> str:
    """A span of days, as whole years or months if that is what it is."""
    pattern = "long"
    if first and last and first.day == 1 and last.day == monthrange(last.year, last.month)[1]:
        pattern = "y" if (first.month, last.month) == (1, 12) else "LLLL y"
    ends = [format_date(day, pattern, locale) if day else "" for day in (first, last)]
    return " – ".join(dict.fromkeys(ends))


def _countries(locale: Locale) -> list[tuple[str, str]]:
    """Each country's code and name, sorted by name."""
    named = [(code, name) for code, name in locale.territories.items() if code.isalpha()]
    return sorted(
        (one for one in named if one[0] not in NOT_COUNTRIES), key=lambda one: normalize("NFD", one[1])
    )


def _moment(locale: Locale, at: datetime, zone: tzinfo | None = None) -> str:
    """The date and time in that zone, or in the server's if none is given."""
    local = at.astimezone(zone)
    return (
        f"{format_date(local.date(), 'medium', locale)}, {format_time(local.time(), 'short', None, locale)}"
    )
