"""An action server serves every action that it imports. Ours install as `graphcore.actions`."""

from graphcore.actions.custom import Consolidate, Remember, Reply, Safeguard, Select
from graphcore.actions.identify import Identify

__all__ = ["Consolidate", "Identify", "Remember", "Reply", "Safeguard", "Select"]
