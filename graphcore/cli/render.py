"""Turns the results of reads into tables, lists and trees for the terminal."""

from collections.abc import Sequence
from datetime import date
from itertools import groupby
from zoneinfo import ZoneInfo

from rich.console import Group, RenderableType
from rich.text import Text

from graphcore.cli.terminal import Outline, OutlineItem, counted, entry, joined, listing, plain, table
from graphcore.clinic.translations import words
from graphcore.clinical.brief import Brief, Line
from graphcore.clinical.entered import Entered
from graphcore.clinical.face_sheet import Entry, FaceSheet
from graphcore.clinical.review import ClaimView, ReviewItem
from graphcore.clinical.sheet_changes import change_labels
from graphcore.language.names import language_names
from graphcore.model.graph import Graph
from graphcore.model.lead_in import LeadIn
from graphcore.model.sessions import has_clock
from graphcore.model.truth import Correction, Flag, Turn
from graphcore.patient import Patient
from graphcore.search.results import Answer, Hit, Quote
from graphcore.search.views import Person, RelationView
from graphcore.story.views import EventView, Tree
from graphcore.time.years import interval_label

FAINT = 0.01

NO_EVENTS = "No events yet."
DO_NOT_RAISE = ("do not raise", "yellow")
FORK, LAST_FORK = ("├── ", "│   "), ("└── ", "    ")


def when_said(graph: Graph, turn_id: str) -> str:
    """The turn's day, with its time if that is known. Empty if the turn has just been forgotten."""
    if (turn := graph.turns.get(turn_id)) is None:
        return ""
    return graph.local_time(turn.said_at).strftime("%Y-%m-%d %H:%M" if has_clock(graph, turn) else "%Y-%m-%d")


def unread(languages: Sequence[str]) -> Text:
    """A warning that a turn has words in these unsupported languages. Empty if there are none."""
    if not languages:
        return Text()
    return plain(f"Words in {language_names(languages, 'en')} were not read, and gave no facts.", "yellow")


def who(role: str, speaker: str | None) -> str:
    return f"{speaker} ({role})" if speaker else role


def edge(relation: RelationView) -> Text:
    """A relation as an arrow, such as "Io –litigo spesso con→ mia madre"."""
    marks = (
        relation.status == "reported" and "reported",
        relation.modality or (relation.status in ("planned", "hypothetical") and relation.status),
        relation.role != "patient" and f"said by a {relation.role}",
        relation.superseded_by and "no longer",
    )
    remark = ", ".join(mark for mark in marks if mark)
    return joined(
        plain(relation.subject, "cyan"),
        plain(f"–{relation.predicate}{'→' if relation.complement else ''}", "bold"),
        plain(relation.complement, "cyan"),
        plain(remark and f"({remark})", "yellow"),
        by=" ",
    )


def relations(found: Sequence[RelationView], *, ids: bool = False) -> RenderableType:
    rows = (
        (
            str(relation.order),
            edge(relation),
            interval_label(relation.time) if relation.time and relation.when else "",
            f"{relation.weight:.2f}" if relation.weight >= FAINT else f"<{FAINT}",
            joined(_lead_in(relation.lead_in), relation.words),
        )
        for relation in found
    )
    headings = ("#", "Relation", "When", "Weight", "Words")
    return table(headings, rows, empty="No relations yet.", ids=[one.id for one in found if ids])


def people(found: Sequence[Person], zone: ZoneInfo, *, ids: bool = False) -> RenderableType:
    """The individuals, and below them the groups if there are any."""
    individuals, groups = ([one for one in found if one.group is group] for group in (False, True))
    below = [Text(), plain("Groups", "bold"), _people_table(groups, zone, ids)] if groups else []
    above = [_people_table(individuals, zone, ids)] if individuals or not groups else []
    return Group(*above, *below)


def _people_table(found: Sequence[Person], zone: ZoneInfo, ids: bool) -> RenderableType:
    rows = (
        (
            joined(plain(person.name, "bold"), "(has died)" if person.died else None, by=" "),
            person.relationship or "",
            ", ".join(alias for alias in person.aliases if alias != person.name),
            str(person.mentions),
            str(person.last_mentioned.astimezone(zone).date()) if person.last_mentioned else "",
        )
        for person in found
    )
    headings = ("Name", "Relationship", "Also called", "Mentions", "Last")
    return table(headings, rows, empty="Nobody has been mentioned yet.", ids=[one.id for one in found if ids])


def turns(found: Sequence[Turn], graph: Graph) -> RenderableType:
    entries = [
        entry(
            joined(
                when_said(graph, turn.id),
                who(turn.role, turn.speaker),
                turn.session and f"session {turn.session}",
                f"turn {turn.id}",
                style="dim",
            ),
            plain(turn.text),
            unread(turn.unread_languages),
        )
        for turn in found
    ]
    return listing(entries, empty="No turns yet.")


def flags(found: Sequence[Flag], patient: Patient) -> RenderableType:
    return listing(_flags(found, patient), empty="No risk flags.")


def hits(found: Sequence[Hit], graph: Graph) -> RenderableType:
    entries = [
        entry(
            joined(
                plain(when_said(graph, hit.turn_id), "bold"),
                who(hit.role, hit.speaker),
                plain(hit.turn_id, "dim"),
            ),
            joined(_lead_in(hit.lead_in), plain(hit.text)),
            unread(hit.unread_languages),
        )
        for hit in found
    ]
    return listing(entries, empty="Nothing found.")


def answer(found: Answer | None) -> RenderableType:
    if found is None:
        return plain("No sure answer was found. Try `lifeweave search`, which shows what was said.", "dim")
    return Group(entry(plain(found.text, "bold green"), *map(quoted, found.quotes)), Text())


def brief(summary: Brief, patient: Patient) -> RenderableType:
    titles = words("en")["brief"]
    answers = {
        line.flag_id: entry(plain(f"{titles['after_flags']}:"), _line(line)) for line in summary.after_flags
    }
    flagged = zip(summary.flags, _flags(summary.flags, patient), strict=True)
    sections = {
        "Open flags": [one for flag, shown in flagged for one in (shown, answers.get(flag.id)) if one]
    }
    for name in ("changes", "new", "due", "recurring", "quiet", "distressing"):
        # A day is shown only if it is not the one in the title.
        day = summary.last_session if name in ("changes", "new") else None
        sections[titles[name]] = [_line(line, day) for line in getattr(summary, name)]
    parts: list[RenderableType] = [
        joined(
            plain(f"Brief for {summary.day}", "bold"),
            f"last session {summary.last_session}" if summary.last_session else None,
        )
    ]
    for title, lines in sections.items():
        if lines:
            parts += [Text(), entry(plain(title, "bold underline"), *lines)]
    return Group(*parts) if any(sections.values()) else Group(*parts, plain("Nothing to report.", "dim"))


def _line(line: Line, usual_day: date | None = None) -> RenderableType:
    texts, said = words("en")["brief"], line.quote
    labels = [*change_labels(line.changes, "en", line.text), texts[line.kind] if line.kind else "", line.name]
    head = joined(
        *(plain(label, "bold") for label in labels),
        plain(texts["sessions"].format(count=line.sessions), "magenta") if line.sessions > 1 else None,
        plain(texts["occasions"].format(count=line.occasions), "magenta") if line.occasions > 1 else None,
        f"due {line.due}" if line.due else None,
        quoted(said, style="", dated=False) if said else None,
        plain(f"said on {said.day}", "dim") if said and said.day != usual_day else None,
        plain(texts["about"].format(names=", ".join(line.about)), "dim") if line.about else None,
        plain("disputed", "yellow") if any(change.disputed for change in line.changes) else None,
        plain(*DO_NOT_RAISE) if line.do_not_raise else None,
    )
    return entry(head, joined(f"{texts['later']}:", quoted(line.later), by=" ") if line.later else None)


def face_sheet(sheet: FaceSheet, *, ids: bool = False) -> RenderableType:
    labels, own = words("en")["fields"], (*sheet.entries, *sheet.details)
    sections = {
        labels[field]: [_sheet_line(one, ids) for one in lines]
        for field, lines in groupby((one for one in own if one.current), lambda one: one.field)
    }
    sections["In the past"] = [_sheet_line(one, ids, labels[one.field]) for one in own if not one.current]
    sections["Denied"] = [_sheet_line(one, ids, labels[one.field]) for one in sheet.denied]
    sections["Family history"] = [
        _sheet_line(one, ids, relative.name) for relative in sheet.family for one in relative.entries
    ]
    parts = [entry(plain(title, "bold underline"), *lines) for title, lines in sections.items() if lines]
    title = plain(f"Face sheet for {sheet.day}", "bold")
    return Group(title, Text(), listing(parts, empty="No standing fact has been told yet."))


def _sheet_line(line: Entry, ids: bool, label: str = "") -> RenderableType:
    value = "has died" if line.field == "died" else line.value
    is_moment = line.field == "died" or not (line.current or line.until)
    head = joined(
        plain(f"{label}: {value}" if label else value, "bold"),
        line.generic and f"({line.generic})",
        None if line.current else line.goal_state,
        f"said on {line.said_on}" if line.said_on else None,
        line.since_text and f"{'in' if is_moment else 'since'} {line.since_text}",
        line.until_text and f"until {line.until_text}",
        f"before: {'; '.join(one.value for one in line.history)}" if line.history else None,
        plain("disputed", "yellow") if line.disputed else None,
        plain("confirmed", "green") if line.confirmed and not line.entered else None,
    )
    notes = [_entered(line.entered), *map(quoted, line.quotes[:1])]
    return entry(head, *notes, *(plain(one, "dim") for one in line.claim_ids if ids))


def _entered(entered: Entered | None) -> Text:
    return plain(f"Entered by {entered.by or 'a clinician'} on {entered.day}", "blue") if entered else Text()


def _flags(found: Sequence[Flag], patient: Patient) -> list[RenderableType]:
    return patient.view(lambda graph: [_flag(flag, graph) for flag in found], [Turn])


def _flag(flag: Flag, graph: Graph) -> RenderableType:
    turn = graph.turns.get(flag.turn_id)
    verdict = "marked as a false alarm" if flag.false_alarm else "acknowledged"
    head = joined(
        plain(f"Risk: {flag.kind.replace('_', ' ')}", "bold" if flag.acknowledged_at else "bold red"),
        when_said(graph, flag.turn_id),
        f"said by {who(turn.role, turn.speaker)}" if turn and turn.role != "patient" else None,
        "past" if flag.past else None,
        f"{verdict} by {flag.acknowledged_by}" if flag.acknowledged_at else plain("open", "red"),
    )
    asked = f"The patient asks to have this forgotten: turn {flag.turn_id}" if flag.forget_asked_at else ""
    question = f"Asked: “{flag.question}”" if flag.question else ""
    return entry(
        head, plain(question), plain(f"“{flag.words}”"), plain(asked, "yellow"), plain(flag.id, "dim")
    )


def quoted(quote: Quote, style: str = "dim", *, dated: bool = True) -> Text:
    source = who(quote.role, quote.speaker) if quote.role != "patient" else None
    day = str(quote.day) if dated else None
    return joined(day, _lead_in(quote.lead_in), source, f"“{quote.words}”", style=style)


def _lead_in(before: LeadIn | None) -> Text | None:
    return plain(f"({who(before.role, before.speaker)}: “{before.words}”)", "dim") if before else None


def tree(story: Tree, *, title: str = "Life story", ids: bool = False) -> RenderableType:
    if not story.topics:
        return plain(NO_EVENTS, "dim")
    items = [OutlineItem(title, "bold")]
    for topic in story.topics:
        fork, stem = LAST_FORK if topic is story.topics[-1] else FORK
        marks = [DO_NOT_RAISE] if topic.do_not_raise else []
        items.append(
            OutlineItem(topic.label, "bold green", fork, stem, "dim", marks, [topic.id] if ids else [])
        )
        for event in topic.events:
            twig, below = LAST_FORK if event is topic.events[-1] else FORK
            items.append(_event(event, event.label, stem + twig, stem + below, "dim", ids=ids))
    items += [
        OutlineItem(f"Recurs: {one.label} ({len(one.event_ids)} times)", "magenta") for one in story.patterns
    ]
    return Outline(items)


def timeline(events: Sequence[EventView], *, ids: bool = False) -> RenderableType:
    if not events:
        return plain(NO_EVENTS, "dim")
    width = max(len("When"), *(len(event.time) for event in events)) + 2
    items = [OutlineItem("Event", "bold underline", "When".ljust(width), margin_style="bold underline")]
    for event in events:
        label, style = event.label.removeprefix(f"{event.time}: "), "dim" if event.guessed else "bold"
        items.append(_event(event, label, event.time.ljust(width), " " * width, style, ids=ids))
    if any(event.guessed for event in events):
        items.append(OutlineItem("~ marks an estimated year, and ? an event with no date.", "dim"))
    return Outline(items)


def doubts(found: Sequence[ReviewItem]) -> RenderableType:
    items = []
    for doubt in found:
        reason = f"{doubt.holder}: {doubt.reason}" if doubt.holder else doubt.reason
        items.append(OutlineItem(reason, margin=f"{doubt.kind}? ", margin_style="bold yellow"))
        items += [_event(event, event.label, "  ", "  ", "", ids=True) for event in doubt.events]
        items += map(_claim, doubt.claims)
        if doubt.later:
            items.append(OutlineItem(f"Later: {quoted(doubt.later)}", "", "  ", "  "))
    return Outline(items) if items else plain("Nothing waits for review.", "dim")


def _claim(claim: ClaimView) -> OutlineItem:
    source = quoted(claim.quote) if claim.quote else _entered(claim.entered)
    texts = words("en")
    marks = [(texts["states"][claim.state], "yellow")] if claim.state != "now" else []
    label = ": ".join(
        filter(None, (texts["fields"][claim.field], claim.value if claim.field != "died" else None))
    )
    return OutlineItem(label, "", "  ", "  ", "", marks, [str(source), claim.id])


def corrections(found: Sequence[Correction]) -> RenderableType:
    entries = [
        entry(
            joined(
                plain(edit.kind.replace("_", "-"), "bold"),
                edit.field,
                edit.word and f"“{edit.word}”",
                edit.name,
                edit.amount or edit.illness,
                f"{edit.first or '…'} to {edit.last or '…'}" if edit.first or edit.last else None,
                edit.by and f"by {edit.by}",
                edit.id,
            ),
            *(plain(target, "dim") for target in edit.targets),
        )
        for edit in found
    ]
    return listing(entries, empty="No corrections yet.")


def _event(
    event: EventView, label: str, margin: str, below: str, margin_style: str, *, ids: bool
) -> OutlineItem:
    """An event's line in an outline. With `ids`, a retold event also lists the ids of its tellings."""
    retold = event.times_told > 1
    marks = [(f"told {counted(event.times_told, 'time')}", "magenta")] if retold else []
    if event.pinned:
        marks.append(("pinned", "blue"))
    if event.do_not_raise:
        marks.append(DO_NOT_RAISE)
    notes = [event.id, *(f"{told.id} “{told.text}”" for told in event.tellings if retold)] if ids else []
    return OutlineItem(label, "", margin, below, margin_style, marks, notes)
