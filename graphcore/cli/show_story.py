"""The life story, as a terminal shows it."""

from collections.abc import Sequence

from rich.console import RenderableType

from graphcore.cli.outline import Item, Outline
from graphcore.cli.terminal import counted, entry, joined, listing, plain
from graphcore.model.truth import Correction
from graphcore.story.views import DoubtView, EventView, Tree

NO_EVENTS = "No events yet."
DO_NOT_RAISE = ("do not raise", "yellow")
FORK, LAST_FORK = ("├── ", "│   "), ("└── ", "    ")


def tree(story: Tree, *, title: str = "Life story", ids: bool = False) -> RenderableType:
    if not story.topics:
        return plain(NO_EVENTS, "dim")
    items = [Item(title, "bold")]
    for topic in story.topics:
        fork, stem = LAST_FORK if topic is story.topics[-1] else FORK
        marks = [DO_NOT_RAISE] * topic.do_not_raise
        items.append(Item(topic.label, "bold green", fork, stem, "dim", marks, [topic.id] * ids))
        for event in topic.events:
            twig, below = LAST_FORK if event is topic.events[-1] else FORK
            items.append(_event(event, event.label, stem + twig, stem + below, "dim", ids=ids))
    items += [Item(f"Recurs: {one.label} ({len(one.event_ids)} times)", "magenta") for one in story.patterns]
    return Outline(items)


def timeline(events: Sequence[EventView], *, ids: bool = False) -> RenderableType:
    if not events:
        return plain(NO_EVENTS, "dim")
    width = max(len("When"), *(len(event.time) for event in events)) + 2
    items = [Item("Event", "bold underline", "When".ljust(width), margin_style="bold underline")]
    for event in events:
        label, style = event.label.removeprefix(f"{event.time}: "), "dim" if event.guessed else "bold"
        items.append(_event(event, label, event.time.ljust(width), " " * width, style, ids=ids))
    if any(event.guessed for event in events):
        items.append(Item("~ marks an estimated year, and ? an event with no date.", "dim"))
    return Outline(items)


def doubts(found: Sequence[DoubtView]) -> RenderableType:
    items = []
    for doubt in found:
        items.append(Item(doubt.reason, margin=f"{doubt.kind}? ", margin_style="bold yellow"))
        items += [_event(event, event.label, "  ", "  ", "", ids=True) for event in doubt.events]
    return Outline(items) if items else plain("Nothing waits for review.", "dim")


def corrections(found: Sequence[Correction]) -> RenderableType:
    entries = [
        entry(
            joined(
                plain(edit.kind.replace("_", "-"), "bold"),
                edit.name,
                f"{edit.first or '…'} to {edit.last or '…'}" if edit.first or edit.last else None,
                edit.by and f"by {edit.by}",
                edit.id,
            ),
            *(plain(target, "dim") for target in edit.targets),
        )
        for edit in found
    ]
    return listing(entries, empty="No corrections yet.")


def _event(event: EventView, label: str, margin: str, below: str, margin_style: str, *, ids: bool) -> Item:
    """With `ids`, a retold event lists its tellings too, which `split` takes."""
    retold = event.times_told > 1
    marks = [(f"told {counted(event.times_told, 'time')}", "magenta")] if retold else []
    marks += [("pinned", "blue")] * event.pinned + [DO_NOT_RAISE] * event.do_not_raise
    notes = [event.id, *(f"{told.id} “{told.text}”" for told in event.tellings if retold)] if ids else []
    return Item(label, "", margin, below, margin_style, marks, notes)
