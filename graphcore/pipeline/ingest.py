"""How a turn enters a patient's memory. Start with `ingest`; docs/life-of-a-turn.md walks through it."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from operator import attrgetter

from msgspec.structs import replace

from graphcore.errors import InputError, ModelError
from graphcore.model.by_turn import ByTurn, in_time
from graphcore.model.forgotten import is_imported
from graphcore.model.graph import Graph
from graphcore.model.parse import Parse
from graphcore.model.sessions import can_answer
from graphcore.model.truth import Turn, stated_fields
from graphcore.model.validation import shown
from graphcore.pipeline.derive import (
    NO_EDIT,
    RULES,
    Edit,
    TurnResult,
    grow_story,
    read_turn,
    settle_claims,
    with_languages,
)
from graphcore.pipeline.draft import Draft
from graphcore.pipeline.flagging import raise_flags, without_forgotten_questions
from graphcore.pipeline.parsing import TurnParser
from graphcore.pipeline.rederive import derive_again, outdate, screen_before_reading
from graphcore.pipeline.transaction import Transaction
from graphcore.search.views import Added, added
from graphcore.settings import Settings

ANSWER_REACH = 20
"""How many later turns are searched for the answer to a late question. Other sessions' may lie between."""


def ingest(
    turns: Iterable[Turn],
    parser: TurnParser,
    transaction: Transaction,
    settings: Settings,
    *,
    consolidate: bool,
    live: bool,
) -> list[Added]:
    """Parse the turns, screen them for risk, extract their facts, update the life story, and commit."""
    parsed = parser.parse_new(turns)
    while not transaction.is_committed:  # It goes round again only if another writer committed first.
        batch = Batch(transaction.begin(), parser.parses, settings, consolidate=consolidate, live=live)
        for turn in batch.store(parsed):
            batch.screen(turn)
            read = batch.extract(turn)
            batch.update_story(turn, read)
        results = batch.finish()
        transaction.commit()
    return results


class Batch:
    """The steps of `ingest`, for the turns that one write adds to a draft.

    A turn is never lost to its analysis. If a model fails, the turn and its flags stay in the draft, the
    graph is marked as not derived, and the next write with a working model reads it.
    """

    def __init__(
        self,
        draft: Draft,
        parses: Mapping[str, Parse],
        settings: Settings,
        *,
        consolidate: bool = False,
        live: bool = False,
    ) -> None:
        """`parses` is by turn id, and may fill while the turns are being taken.

        With `consolidate` the story is worked out once at the end, and not grown turn by turn.
        The flags of `live` turns are never marked as past.
        """
        self._draft = draft
        self._parses = parses
        self._settings = settings
        self._live = live
        self._derives_at_end = consolidate or draft.graph.profile.derived_with != RULES
        self._joins_people = False
        self._taken: list[tuple[str, bool]] = []
        """Each turn's id, and whether it was new."""

    def add(self, turns: Iterable[Turn]) -> None:
        """Take turns through the same steps as `ingest`, for a write that commits them with other changes."""
        for turn in self.store(turns):
            self.screen(turn)
            self.update_story(turn, self.extract(turn))

    def store(self, turns: Iterable[Turn]) -> Iterator[Turn]:
        """Put each new turn in the draft with its parse, and yield it. A turn sent again is passed over."""
        for turn in turns:
            stored = self._draft.graph.turns.get(turn.id)
            if stored and stored.text != turn.text:
                raise InputError(
                    f"Turn {shown(turn.id)} is already stored with other text; give this one another id."
                ).shown_as("saved_already")
            self._taken.append((turn.id, stored is None))
            if stored is None:
                yield self._put(turn, self._parses.get(turn.id))

    def screen(self, turn: Turn) -> None:
        """Raise a flag for each disclosure of risk in the turn."""
        with self._surviving_model_failure():
            screen_before_reading(self._draft, turn, self._settings, live=self._live)
        # If this is a question that arrived after its answer, the stored "yes" may now be a disclosure.
        later = self._draft.graph.index(ByTurn).first_after(turn, ANSWER_REACH)
        if answer := next((other for other in later if can_answer(turn, other)), None):
            raise_flags(self._draft, answer, self._settings, live=self._live)

    def extract(self, turn: Turn) -> TurnResult | None:
        """Put the turn's units, entities, relations, claims and passage in the graph, and return them."""
        graph = self._draft.graph
        will_be_read_again = self._derives_at_end and graph.profile.stale_from is not None
        read = None
        if graph.profile.derived_with == RULES and not will_be_read_again:
            with self._surviving_model_failure():
                read = read_turn(graph, turn, self._draft.parse, self._settings)
                settle_claims(graph, turn, self._settings)
                self._joins_people |= bool(read.ties)
        return read

    def update_story(self, turn: Turn, read: TurnResult | None) -> None:
        """Join each telling to an event or make one of it. The result is provisional until `consolidate`."""
        if read and not self._derives_at_end:
            with self._surviving_model_failure():
                grow_story(self._draft.graph, turn, read, self._settings)

    def finish(self, edit: Edit = NO_EDIT) -> list[Added]:
        """Return what each turn gave.

        First the graph is derived again if that was asked for, if it is out of date, or if a turn showed two
        of its people to be one. The `edit` is made in that derivation.
        """
        nothing_was_parsed = not self._parses and any(is_new for _, is_new in self._taken)
        graph = self._draft.graph
        if (self._derives_at_end or self._joins_people) and not (nothing_was_parsed or self._draft.failure):
            with self._surviving_model_failure():
                derive_again(self._draft, self._parses, self._settings, edit)
        if self._draft.graph is graph:  # A model failed, and what was typed must not be lost with it.
            self._draft.put(edit.corrections)
        return [added(self._draft.graph, turn_id, new=is_new) for turn_id, is_new in self._taken]

    def _put(self, turn: Turn, parse: Parse | None) -> Turn:
        draft = self._draft
        by_turn = draft.graph.index(ByTurn)
        turn = replace(turn, arrival=by_turn.next_arrival)
        for following in by_turn.first_after(turn, 1):
            # The turn came late, so those after it were read without it.
            outdate(draft, turn.said_at)
            if following.follows_gap and can_answer(turn, following):
                draft.put([replace(following, follows_gap=False)])
                draft.invalidate_indexes()
        if parse:
            turn = with_languages(turn, parse.language, parse.spans)
            draft.new_parses[turn.id] = parse
        else:
            draft.set_profile(derived_with="")
        draft.put([turn])
        if turn.role != "agent":
            draft.set_profile(provisional=True)
        return turn

    @contextmanager
    def _surviving_model_failure(self) -> Iterator[None]:
        try:
            yield
        except ModelError as error:
            self._draft.failure = error
            self._draft.set_profile(derived_with="")


def catch_up(draft: Draft, before: Graph, now: Graph, settings: Settings) -> bool:
    """Add to a long write's draft the turns, flags and entries stored meanwhile, as if they came after.

    Return False if the write must start again, because others did more than add, or touched what it changes.
    """
    drafted = draft.graph
    new = sorted(
        (now.turns[one] for one in now.turns.keys() - before.turns.keys()), key=attrgetter("arrival")
    )
    flags = [flag for flag in now.flags.values() if before.flags.get(flag.id) != flag]
    entered = set(now.entries).difference(before.entries)
    deleted = [one for one in before.entries if now.get(type(one), one.id) is None]
    if (
        stated_fields(before.profile) != stated_fields(now.profile)
        or before.corrections != now.corrections
        or not before.turns.items() <= now.turns.items()
        # A passage changes when its turn is parsed again, and the draft was derived from the old parse.
        or not before.passages.items() <= now.passages.items()
        or before.marks != now.marks
        or any(turn.id in drafted.turns for turn in new)
        or _bear_on_import(new, draft.imported_sessions)
        or any(flag.turn_id in draft.forgotten for flag in flags)
        or any(drafted.flags.get(flag.id) != before.flags.get(flag.id) for flag in flags)
        or _depend_on_forgotten(new, draft.forgotten, before)
        # A note that was saved meanwhile may quote a turn that goes, or be one that the write changes.
        or ((entered or deleted) and (draft.forgotten or set(drafted.entries) != set(before.entries)))
    ):
        return False
    draft.remove(deleted)
    draft.put([*flags, *entered])
    Batch(draft, draft.parses(new), settings).add(new)
    if draft.forgotten and flags:
        draft.put(without_forgotten_questions(draft.graph))
    return True


def _bear_on_import(new: list[Turn], imported_sessions: set[str]) -> bool:
    """Whether the write is an import, and new turns are in its sessions or in others that it may repeat."""
    return bool(imported_sessions) and any(
        turn.session in imported_sessions or is_imported(turn.session) for turn in new
    )


def _depend_on_forgotten(new: list[Turn], forgotten: set[str], before: Graph) -> bool:
    """Whether the new turns quote a turn that the write forgets, or come straight after one."""
    if not (new and forgotten):
        return False
    last = max(before.turns.values(), key=in_time)
    return last.id in forgotten or any(not forgotten.isdisjoint(turn.quotes) for turn in new)
