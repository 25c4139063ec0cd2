"""The life story, as a terminal shows it."""

from collections.abc import Sequence

from rich.console import Group, RenderableType
from rich.text import Text
from rich.tree import Tree as Branch

from graphcore.cli.terminal import counted, entry, joined, listing, plain, table
from graphcore.model.truth import Correction
from graphcore.story.views import DoubtView, EventView, Tree

NO_EVENTS = "No events yet."


def tree(story: Tree, *, title: str = "Life story", ids: bool = False) -> RenderableType:
    if not story.topics:
        return plain(NO_EVENTS, "dim")
    trunk = Branch(plain(title, "bold"), guide_style="dim")
    for topic in story.topics:
        label = joined(plain(topic.label, "bold green"), _do_not_raise(topic.do_not_raise))
        branch = trunk.add(joined(label, plain(topic.id * ids, "dim"), by="\n"))
        for event in topic.events:
            branch.add(_event(event, event.label, ids=ids))
    patterns = [
        plain(f"Recurs: {one.label} ({len(one.event_ids)} times)", "magenta") for one in story.patterns
    ]
    return Group(trunk, *patterns)


def timeline(events: Sequence[EventView], *, ids: bool = False) -> RenderableType:
    rows = (
        (
            plain(event.time, "dim" if event.guessed else "bold"),
            _event(event, event.label.removeprefix(f"{event.time}: "), ids=ids),
        )
        for event in events
    )
    shown = table(("When", "Event"), rows, empty=NO_EVENTS)
    if any(event.guessed for event in events):
        return Group(shown, plain("~ marks an estimated year, and ? an event with no date.", "dim"))
    return shown


def doubts(found: Sequence[DoubtView]) -> RenderableType:
    entries = [
        entry(
            joined(plain(f"{doubt.kind}?", "bold yellow"), doubt.reason, by=" "),
            *(_event(event, event.label, ids=True) for event in doubt.events),
        )
        for doubt in found
    ]
    return listing(entries, empty="Nothing waits for review.")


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


def _event(event: EventView, label: str, *, ids: bool) -> Text:
    """With `ids`, a retold event lists its tellings too, which `split` takes."""
    retold = event.times_told > 1
    line = joined(
        label,
        plain(f"told {counted(event.times_told, 'time')}", "magenta") if retold else None,
        plain("pinned" * event.pinned, "blue"),
        _do_not_raise(event.do_not_raise),
    )
    if not ids:
        return line
    tellings = [plain(f"{told.id} “{told.text}”", "dim") for told in event.tellings if retold]
    return joined(line, plain(event.id, "dim"), *tellings, by="\n")


def _do_not_raise(marked: bool) -> Text:
    return plain("do not raise" * marked, "yellow")
