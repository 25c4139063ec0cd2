"""A tracker store that is no second copy of the patient's words."""

from collections.abc import Iterable

from rasa.core.tracker_store import TrackerStore
from rasa.shared.core.trackers import DialogueStateTracker


class ForgetfulTrackerStore(TrackerStore):
    """Keeps nothing between turns: all that the agent needs of the past is in the patient's graph.

    So an action call carries one turn however long the conversation, there is nothing here to erase,
    and a restart of Rasa loses nothing.
    """

    async def save(self, tracker: DialogueStateTracker) -> None:
        """Let the turn go."""

    async def retrieve(self, sender_id: str) -> DialogueStateTracker | None:
        return None

    async def keys(self) -> Iterable[str]:
        return ()
