"""Where undated events go among the dated ones."""

import torch
from torch import Tensor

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
    pad = torch.nn.functional.pad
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
    grid: Tensor, priors: Tensor, years: Tensor, pull: Tensor, spread: float, floor: float
) -> Tensor:
    """The median year of each event, given its prior over `grid` and the dated events that pull on it.

    `pull` is events x dated events. The median, not the mode, puts the fewest pairs out of order.
    """
    near = (1 + ((grid - years[:, None]) / spread).square()) ** -1.5
    posterior = priors * (floor + pull @ near)
    below = (posterior / posterior.sum(1, keepdim=True)).cumsum(1)
    return grid[(below < 0.5).sum(1).clamp(max=len(grid) - 1)]
