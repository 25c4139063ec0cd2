"""Runs the life story's tensor code on the CPU and on CUDA, and compares results and speed.

    python benchmarks/story_devices.py [--events 5000] [--against cuda]

It needs only torch: it loads graphcore/story/numeric by itself, and makes up its events.
It exits with 1 if the devices disagree. `--against cpu` checks that two runs agree, on any machine.
"""

import argparse
import importlib
import sys
import time
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import torch
from torch import Tensor
from torch.nn.functional import normalize

WIDTH = 384
THEMES = 20
ROLES_TOLD = 3
TOLERANCE = 1e-3
AGREEMENT = 0.99
"""Sums are ordered differently on a GPU, so a near tie may fall the other way."""


def numeric(name: str) -> ModuleType:
    sys.path.insert(0, str(Path(__file__).parents[1] / "graphcore" / "story"))
    try:
        return importlib.import_module(f"numeric.{name}")
    finally:
        sys.path.pop(0)


def stages(events: int, device: torch.device) -> dict[str, Callable[[], Tensor]]:
    bilayer, clustering, dbn, gat, insertion, relevance = map(
        numeric, ("bilayer", "clustering", "dbn", "gat", "insertion", "relevance")
    )
    random = torch.Generator().manual_seed(0)
    themes = torch.randn(THEMES, WIDTH, generator=random)[torch.arange(events) % THEMES]
    text = normalize(themes + 0.6 * torch.randn(events, WIDTH, generator=random)).to(device)
    rows = torch.arange(events).repeat_interleave(ROLES_TOLD)
    words = normalize(themes[rows] + 0.6 * torch.randn(len(rows), WIDTH, generator=random))
    parts = (
        words,
        torch.randint(4, (len(rows), 2), generator=random),
        torch.arange(len(rows)) % ROLES_TOLD,
        rows,
    )
    elements = bilayer.Elements(*(part.to(device) for part in parts))
    omega = bilayer.Omega(
        torch.tensor([0.7, 0.1, 0.1, 0.1], device=device), torch.ones(11, device=device) / 11
    )
    years = (1950 + 70 * torch.rand(events, generator=random, dtype=torch.float64)).to(device)
    windows = torch.tensor([[1950.0, 2020.0]]).expand(events, 2).to(years)
    dated = torch.arange(events, device=device) % 3 > 0
    grid = torch.arange(1950, 2020, 0.25).to(years)

    def trained() -> object:
        seeded = torch.Generator().manual_seed(1)
        return dbn.train_dbn(dbn.new_dbn((WIDTH, 96, 32), seeded), dbn.standardise(text), 100, 0.01, seeded)

    def attended() -> Tensor:
        fit = gat.train_gat(
            text, trained(), gat.two_hops(text, 0.4, 0.6), 20, torch.Generator().manual_seed(2)
        )
        features: Tensor = fit.features
        return features

    def estimated() -> Tensor:
        pull = (6 * text[~dated] @ text[dated].T).softmax(1).double()
        priors = grid.new_ones(len(pull), len(grid))
        found: Tensor = insertion.likeliest_years(grid, priors, years[dated], (pull / 2, pull * 0), 6.0)
        return found

    return {
        "bilayer refinement": lambda: bilayer.refine(text, elements, omega, 0.65, 8).environment,
        "average linkage": lambda: clustering.average_linkage(text, 0.3),
        "DBN": lambda: dbn.encode(trained(), dbn.standardise(text))[-1],
        "DBSCAN": lambda: clustering.dbscan(text, 0.6, 2),
        "DBN and GAT": attended,
        "joint relevance": lambda: relevance.joint_relevance(text, THEMES, 0.6, 2),
        "greedy insertion": lambda: insertion.insert_greedily(years, dated, windows, text @ text.T, 0.5),
        "estimated years": estimated,
    }


def timed(stage: Callable[[], Tensor]) -> tuple[Tensor, float]:
    """Copying the result back waits for the device."""
    start = time.perf_counter()
    return stage().cpu(), time.perf_counter() - start


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--events", type=int, default=5000)
    options.add_argument("--against", default="cuda")
    given = options.parse_args()
    if given.against != "cpu" and not torch.cuda.is_available():
        options.error("this machine has no CUDA device; --against cpu compares two runs on the CPU")
    other = torch.device(given.against)
    for warm_up in stages(THEMES, other).values():
        warm_up()
    print(f"| {given.events} events | cpu, s | {other}, s | values that agree |\n|---|---|---|---|")
    shares, theirs = [], stages(given.events, other)
    for name, stage in stages(given.events, torch.device("cpu")).items():
        (expected, cpu_seconds), (found, seconds) = timed(stage), timed(theirs[name])
        shares.append(float(((expected - found).abs() <= TOLERANCE).float().mean()))
        print(f"| {name} | {cpu_seconds:.2f} | {seconds:.2f} | {shares[-1]:.2%} |", flush=True)
    sys.exit(min(shares) < AGREEMENT)


if __name__ == "__main__":
    main()
