"""The trunk: clusters of events become topics, as the clinician has corrected them."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from msgspec.structs import replace

from graphcore.model.ids import derived_id, kind_of
from graphcore.model.story import Event, Topic
from graphcore.model.text import fold
from graphcore.model.truth import Correction
from graphcore.story.corrections import is_topic_id, telling_of
from graphcore.story.fusion import Fused
from graphcore.story.labels import labelled, topic_name


def build_topics(
    fused: Sequence[Fused], clusters: Sequence[int], corrections: Sequence[Correction]
) -> tuple[list[Event], list[Topic]]:
    """`fused` is in the order first told, so a topic's first event gives its id."""
    branch: list[Hashable] = list(clusters)
    row_of = {telling: row for row, one in enumerate(fused) for telling in one.event.telling_ids}
    names: dict[Hashable, str] = {}
    guarded: set[Hashable] = set()
    for edit in corrections:
        targets = [target for target in edit.targets if telling_of(target) in row_of]
        rows = [row_of[telling_of(target)] for target in targets]
        name = (edit.name or "").strip()
        if edit.kind == "retheme" and rows:
            if not is_topic_id(name):
                key = next(
                    (key for key, known in names.items() if fold(known) == fold(name)), edit.id or name
                )
                names.setdefault(key, name)
            elif telling_of(name) in row_of:
                key = branch[row_of[telling_of(name)]]
            else:
                continue
            for row in rows:
                branch[row] = key
        elif rows and kind_of(targets[0]) == "topic":
            keys = [branch[row] for row in rows]
            if edit.kind == "merge":
                branch = [keys[0] if key in keys else key for key in branch]
                guarded.update(keys[:1] if guarded & set(keys) else ())
            elif edit.kind == "rename":
                names[keys[0]] = name
            elif edit.kind == "do_not_raise":
                guarded.update(keys)
    members = defaultdict(list)
    for key, one in zip(branch, fused, strict=True):
        members[key].append(one)
    events: list[Event] = []
    topics = []
    for key, group in members.items():
        topic = new_topic(group, names.get(key), do_not_raise=key in guarded)
        topics.append(topic)
        events.extend(on_topic(one.event, topic) for one in group)
    return events, topics


def new_topic(group: Sequence[Fused], name: str | None = None, *, do_not_raise: bool = False) -> Topic:
    first = group[0].earliest.telling
    topic = Topic(
        id=derived_id("topic", first.turn_id, first.start),
        label="",
        position=group[0].event.position,
        name=name or topic_name([account.telling for one in group for account in one.accounts]),
        named=bool(name),
        do_not_raise=do_not_raise,
    )
    return labelled(topic, (one.event for one in group))


def on_topic(event: Event, topic: Topic) -> Event:
    return replace(event, topic_id=topic.id, do_not_raise=event.do_not_raise or topic.do_not_raise)
