"""An action server serves every action that it imports. Ours install as `graphcore.actions`."""

from graphcore.actions.custom import Consolidate, Identify, Remember, Reply, Safeguard, Select

__all__ = ["Consolidate", "Identify", "Remember", "Reply", "Safeguard", "Select"]
