"""One patient's memory: the calls of the public interface."""

from collections.abc import Callable, Collection, Container, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from msgspec.structs import replace
from tzlocal import get_localzone_name

from graphcore import views, writes
from graphcore.arguments import (
    LONGEST_TEXT,
    check_years,
    checked_count,
    checked_name,
    checked_text,
    moment,
    new_turn,
    shaped,
)
from graphcore.clinic.media import Album, exported_media
from graphcore.derive import RULES
from graphcore.errors import InputError, ModelError, NotFoundError
from graphcore.formats.export import Restorable, export, read_export
from graphcore.intake import Intake, spoken_language, unread_turns
from graphcore.language.analyser import load_analyser, model_version
from graphcore.model.graph import KINDS, Graph, Record
from graphcore.model.parse import Language, Parse
from graphcore.model.personal import Entity, Relation, Unit
from graphcore.model.recall import Passage
from graphcore.model.truth import Correction, Flag, Profile, Turn
from graphcore.recall import decay
from graphcore.recall.answers import answer
from graphcore.recall.brief import brief
from graphcore.recall.context import context
from graphcore.recall.rank import rank
from graphcore.recall.results import Answer, Brief, Filters, Hit
from graphcore.recall.search import search
from graphcore.replying import Reply, reply_to
from graphcore.safety.webhook import announce
from graphcore.settings import Settings
from graphcore.store.interface import GraphStore
from graphcore.story import views as story
from graphcore.working import Draft, WorkingSet

CONTEXT_HITS = 30

_PERSONAL = (Turn, Entity, Relation)
_STORY = tuple(set(KINDS) - {Unit, Relation, Passage})
_UNSEARCHED = tuple(set(KINDS) - {Passage})

Now = datetime | None
Result = TypeVar("Result")


class Patient:
    """Get one from `Memory.patient`. Every write is durable on return, and whole or not at all."""

    def __init__(
        self,
        patient_id: str,
        stated: Mapping[str, Any],
        working: Callable[[], WorkingSet],
        store: GraphStore,
        album: Album,
        settings: Settings,
    ) -> None:
        self.id = patient_id
        self.album = album
        self._stated = stated
        self._working = working
        self._store = store
        self._settings = settings

    def add(
        self,
        text: str,
        *,
        said_at: datetime | None = None,
        turn_id: str | None = None,
        session: str | None = None,
        speaker: str | None = None,
        role: str = "patient",
    ) -> views.Added:
        """Store, screen and read one turn. The same id and text again changes nothing."""
        given = {"said_at": said_at, "turn_id": turn_id, "session": session, "speaker": speaker, "role": role}
        return self.add_many([{"text": text, **given}])[0]

    def add_many(self, turns: Iterable[Mapping[str, Any]], *, consolidate: bool = False) -> list[views.Added]:
        """`add` for each dict of its arguments, in one commit. `consolidate` spares the provisional pass."""
        if isinstance(turns, str | Mapping) or not isinstance(turns, Iterable):
            raise InputError("add_many takes dicts of the arguments of add, one for each turn.")
        return self._add(lambda profile: (new_turn(arguments, profile) for arguments in turns), consolidate)

    def restore(self, exported: Mapping[str, Any]) -> list[views.Added]:
        """Take in what `export` gave. What is stored already stays."""
        content = read_export(exported)
        media = exported_media(exported, {turn.id for turn in content.turns})
        added = self._add(lambda _: content.turns, True, content)
        for medium in media:
            self.album.add(medium.turn_id, medium.data)
        return added

    def save(self) -> None:
        """Store the patient's language, zone, country and date of birth without a turn."""
        self._add(lambda _: (), False)

    def reply(self, turn_id: str, *, now: Now = None) -> Reply:
        """The agent's reply to a stored turn, itself stored. Asked again, it is the same."""
        return self._write(
            lambda draft: reply_to(draft, turn_id, self._now(draft.graph, now), self._settings)
        )

    def consolidate(self) -> None:
        """Read all turns again in their order, and settle the events, topics and timeline."""
        self._derive_again(self.view(unread_turns))

    def rebuild(self) -> None:
        """`consolidate`, after parsing again what was read by another model or in another language."""
        parses, current = self._store.parses(self.id), model_version(self._settings.language)
        turns, stored = self.view(lambda graph: (list(graph.turns.values()), graph.profile.language))
        language = self._stated.get("language", stored)
        outdated = [turn for turn in turns if turn.id not in parses or parses[turn.id].model != current]
        # Detected, not set: a patient may really have changed language.
        doubtful = [replace(turn, language=None) for turn in turns if language and turn.language != language]
        self._derive_again([*doubtful, *outdated])

    def forget(self, turn_id: str, *more: str) -> None:
        """Remove the turn, all derived from it, and the agent's turns and corrections that quote it."""
        self._write(lambda draft: writes.forget(draft, [turn_id, *more], self._settings))

    def erase(self) -> None:
        self.album.erase()
        self._working().erase()

    def correct(self, correction: Correction | Mapping[str, Any]) -> Correction:
        """Apply a clinician's edit, and return it with the id that `undo` takes."""
        edit = shaped("The correction", correction, Correction)
        check_years(edit.first, edit.last)
        return self._write(lambda draft: writes.correct(draft, edit, self._settings))

    def undo(self, correction_id: str) -> None:
        self._write(lambda draft: writes.undo(draft, correction_id, self._settings))

    def acknowledge(self, flag_id: str, *, by: str) -> Flag:
        checked_name("The name of who acknowledges", by)
        return self._write(lambda draft: writes.acknowledge(draft, flag_id, by))

    def view(self, read: Callable[[Graph], Result], kinds: Collection[type[Record]] = KINDS) -> Result:
        """What `read` makes of the graph, which it must neither change nor keep."""
        with self._working().reading(kinds) as graph:
            return read(graph)

    def recent(self, k: int = 5, *, now: Now = None) -> list[views.RelationView]:
        """The facts that weigh most after decay, each as it was last said."""

        def read(graph: Graph) -> list[views.RelationView]:
            facts = decay.recent(graph, checked_count(k), self._now(graph, now), self._settings.decay)
            return [views.relation_view(graph, fact.relation, fact.weight) for fact in facts]

        return self.view(read, _PERSONAL)

    def relations(self, *, now: Now = None) -> list[views.RelationView]:
        """The whole personal graph, in order."""
        settings = self._settings.decay
        return self.view(lambda graph: views.relations(graph, self._now(graph, now), settings), _PERSONAL)

    def people(self, *, now: Now = None) -> list[views.Person]:
        return self.view(views.people, _PERSONAL)

    def search(self, query: str, k: int = 10, *, now: Now = None, **filters: Any) -> list[Hit]:
        """The best turns. The filters are `person`, `since`, `until`, `status`, `topic` and `roles`."""
        chosen, count, parse = (
            shaped("The filters", filters, Filters),
            checked_count(k),
            self._parse_query(query),
        )
        settings = self._settings.recall
        return self.view(
            lambda graph: search(
                graph, query, parse, k=count, now=self._now(graph, now), filters=chosen, settings=settings
            )
        )

    def answer(self, question: str, *, now: Now = None, **filters: Any) -> Answer | None:
        """Who, when or how often, from the graph and with the quotes; None if it does not tell."""
        chosen, parse = shaped("The filters", filters, Filters), self._parse_query(question)
        settings = self._settings.recall
        return self.view(
            lambda graph: answer(
                graph, question, parse, now=self._now(graph, now), filters=chosen, settings=settings
            )
        )

    def rank(self, candidates: Sequence[str], *, now: Now = None) -> list[float]:
        """One score for each candidate reply or ending: higher is better."""
        texts = [
            checked_name("A candidate", text, LONGEST_TEXT)
            for text in shaped("The candidates", candidates, list[str])
        ]
        language = self.view(spoken_language)
        parsed = [(text, self._parse(text, language)) for text in texts]
        settings = self._settings
        return self.view(
            lambda graph: rank(graph, parsed, self._now(graph, now), settings.recall, settings.decay)
        )

    def context(self, query: str | None = None, *, now: Now = None) -> str:
        """A short text with sources, from the patient's own words, for an agent's prompt."""
        hits = self.search(query, CONTEXT_HITS, now=now) if query else None
        settings = self._settings
        return self.view(
            lambda graph: context(graph, hits, self._now(graph, now), settings.recall, settings.decay)
        )

    def brief(self, *, now: Now = None) -> Brief:
        settings = self._settings
        return self.view(
            lambda graph: brief(graph, self._now(graph, now), settings.recall, settings.decay), _UNSEARCHED
        )

    def tree(self, *, now: Now = None) -> story.Tree:
        return self.view(story.tree, _STORY)

    def timeline(self, *, now: Now = None) -> list[story.EventView]:
        return self.view(story.timeline, _STORY)

    def review(self, *, now: Now = None) -> list[story.DoubtView]:
        return self.view(story.review, _STORY)

    def flags(self, *, now: Now = None) -> list[Flag]:
        """The open ones first, and the latest first."""
        flags = self.view(lambda graph: list(graph.flags.values()), [Flag])
        return sorted(
            flags, key=lambda flag: (flag.acknowledged_at is None, flag.said_at, flag.id), reverse=True
        )

    def export(self, *, now: Now = None) -> dict[str, Any]:
        def read(graph: Graph) -> dict[str, Any]:
            content = export(graph, self._now(graph, now), self._settings.decay)
            return content | {"media": self.album.exported(graph.turns)}

        return self.view(read, _UNSEARCHED)

    def _add(
        self, make: Callable[[Profile], Iterable[Turn]], consolidate: bool, restored: Restorable | None = None
    ) -> list[views.Added]:
        known = True
        try:
            profile, stored, hint, unread = self.view(_standing)
        except NotFoundError:
            known = False
            first = Profile(self.id, timezone=get_localzone_name() or "UTC", derived_with=RULES)
            profile, stored, hint, unread = _standing(
                Graph(replace(first, **restored.profile) if restored else first)
            )
        profile = replace(profile, **self._stated)
        intake = Intake(self._settings, hint)
        intake.take(make(profile), stored)
        intake.parse(unread)

        truth: list[Record] = [*restored.flags, *restored.corrections] if restored else []
        screened = restored is not None and restored.screened

        def change(draft: Draft) -> list[views.Added]:
            draft.put([record for record in truth if draft.graph.get(type(record), record.id) is None])
            return writes.add_turns(
                draft, intake.turns, intake.parses, self._settings, consolidate=consolidate, screened=screened
            )

        # A patient who is erased while their turns are parsed stays erased.
        added = self._write(change, None if known else profile)
        for turn in added:
            if turn.new and turn.risk and turn.risk.turn_id == turn.turn_id and not screened:
                announce(self.id, turn.risk, self._settings.safety)
        if intake.failure:
            raise ModelError(
                f"{intake.failure} The text is stored and screened, and is read once the model loads."
            )
        return added

    def _derive_again(self, unparsed: Sequence[Turn]) -> None:
        hint = self.view(spoken_language)
        intake = Intake(self._settings, self._stated.get("language", hint))
        intake.parse(unparsed)
        if intake.failure:
            raise intake.failure
        self._write(lambda draft: writes.derive_again(draft, intake.parses, self._settings))

    def _write(self, change: Callable[[Draft], Result], first: Profile | None = None) -> Result:
        def restated(draft: Draft) -> Result:
            writes.restate(draft, self._stated)
            result = change(draft)
            # Before the commit, so that a crash cannot leave a forgotten turn's photos behind.
            self.album.forget(gone.id for gone in draft.changes().remove if isinstance(gone, Turn))
            return result

        return self._working().write(restated, first)

    def _parse(self, text: str, hint: Language | None) -> Parse:
        """A query or a candidate may be in another language than the patient's."""
        return load_analyser(self._settings.language).parse(text, None, hint)

    def _parse_query(self, query: str) -> Parse | None:
        hint = self.view(spoken_language)
        return self._parse(query, hint) if checked_text("The query", query).strip() else None

    def _now(self, graph: Graph, now: Now) -> datetime:
        return moment(now, graph.profile)


def _standing(graph: Graph) -> tuple[Profile, Container[str], Language | None, list[Turn]]:
    return graph.profile, graph.turns, spoken_language(graph), unread_turns(graph)
