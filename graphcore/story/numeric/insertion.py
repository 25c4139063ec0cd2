"""Where undated events go among the dated ones."""

import torch
from torch import Tensor
from torch.nn.functional import normalize, pad

TWIN = 3.0
"""An event that is nearly a retelling of another is near it even more often than it is the same."""
NARRATIVE_TIE = 1e-4
GAP = 1.0
"""Years between an end of the timeline and an event inserted beyond it."""


def insert_greedily(years: Tensor, dated: Tensor, windows: Tensor, relevance: Tensor, alpha: float) -> Tensor:
    """CARE-ET's insertion: each undated event takes the gap in its window with the most relevant sides.

    Rows are in the order told, and a tie goes to the gap beside the event told nearest.
    """
    years = years.clone()
    line = dated.nonzero()[:, 0]
    line = line[years[line].argsort(stable=True)]
    for event in (~dated).nonzero()[:, 0]:
        if len(line):
            sides = relevance[event, line] + NARRATIVE_TIE / (line - event).abs()
            scores = alpha * pad(sides, (1, 0)) + (1 - alpha) * pad(sides, (0, 1))
            edges = torch.cat([years[line[:1]] - GAP, years[line], years[line[-1:]] + GAP])
            first, last = edges[:-1].clamp(*windows[event]), edges[1:].clamp(*windows[event])
            outside = (edges[1:] < windows[event, 0]) | (edges[:-1] > windows[event, 1])
            gap = (scores - outside * 2.0).argmax()
            years[event] = (first[gap] + last[gap]) / 2
        place = int(torch.searchsorted(years[line], years[event], right=True))
        line = torch.cat([line[:place], event[None], line[place:]])
    return years


def likeliest_years(
    grid: Tensor, priors: Tensor, years: Tensor, pulls: tuple[Tensor, Tensor], spread: float
) -> Tensor:
    """The median year of each event, given its prior over `grid` and the dated events that pull on it.

    Both pulls are events x dated events: the chance of belonging to the same stretch of life, and the chance
    of being the same event. The median, not the mode, puts the fewest pairs out of order.
    """
    related, same = pulls
    distance = grid - years[:, None]
    near = normalize((1 + (distance / spread).square()) ** -1.5, p=1, dim=1)
    unrelated = (1 - related.sum(1, keepdim=True)) / len(grid)
    posterior = normalize(priors * (unrelated + related @ near), p=1, dim=1, eps=1e-300)
    possible = priors > priors.amax(1, keepdim=True) * 1e-4
    posterior = posterior + TWIN * (same @ normalize((distance.abs() < 0.5).to(grid), p=1, dim=1)) * possible
    below = normalize(posterior, p=1, dim=1).cumsum(1)
    return grid[(below < 0.5).sum(1).clamp(max=len(grid) - 1)]
