"""The dated events, as they pull on the undated ones."""

import numpy as np

from .arrays import TINY, Floats, shares

TWIN = 3.0
"""An event that is nearly a retelling of another is near it even more often than it is the same."""
POSSIBLE = 1e-4
"""A twin moves an event only to years with at least this share of its best prior."""


class Backbone:
    def __init__(self, grid: Floats, years: Floats, spread: float) -> None:
        self._grid = grid
        distance = grid - years[:, None]
        self._near = shares((1 + (distance / spread) ** 2) ** -1.5)
        same_year = np.abs(distance) < 0.5
        self._at = same_year / (same_year.sum(1, keepdims=True) + TINY)

    def likeliest_years(self, priors: Floats, related: Floats, same: Floats) -> Floats:
        """The median year of each event, given its prior over the grid and the dated events that pull on it.

        Both pulls are events x dated events: the chance of belonging to the same stretch of life, and the
        chance of being the same event. The median, not the mode, puts the fewest pairs out of order.
        """
        unrelated = (1 - related.sum(1, keepdims=True)) / len(self._grid)
        posterior = shares(priors * (unrelated + related @ self._near))
        twins, possible = same.any(0), priors > priors.max(1, keepdims=True) * POSSIBLE
        posterior += TWIN * (same[:, twins] @ self._at[twins]) * possible
        below = shares(posterior).cumsum(1)
        years: Floats = self._grid[(below < 0.5).sum(1).clip(max=len(self._grid) - 1)]
        return years
