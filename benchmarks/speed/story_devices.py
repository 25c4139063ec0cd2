"""Runs the life story's numeric code on the CPU and on CUDA, and compares results and speed.

    python -m benchmarks.speed.story_devices [--events 5000] [--against cuda]

It makes up its events, so it needs no model and no data.
It exits with 1 if the devices disagree. `--against cpu` needs no GPU: it runs torch against numpy.
"""

import argparse
import sys
import time
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import normalize

from graphcore.story.numeric import bilayer, linkage
from graphcore.story.papers import clustering, dbn, gat

WIDTH = 384
THEMES = 20
ROLES_TOLD = 3
TOLERANCE = 1e-3
AGREEMENT = 0.99
"""Sums are ordered differently on a GPU, so a near tie may fall the other way."""

Stage = Callable[[], object]


def stages(events: int, device: torch.device, as_held: Callable[[Tensor], Any]) -> dict[str, Stage]:
    """`as_held` gives what the default path holds on that device."""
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
    elements = bilayer.Elements(*(as_held(part.to(device)) for part in parts))
    shares = (torch.tensor([0.7, 0.1, 0.1, 0.1]), torch.ones(11) / 11)
    omega = bilayer.Omega(*(as_held(part.to(device)) for part in shares))
    pairs = as_held(torch.arange(events // 2 * 2, device=device).view(-1, 2))

    def compared() -> object:
        return bilayer.compare(bilayer.refine(as_held(text), elements, omega, 0.65, 8), pairs)

    def trained() -> list[dbn.Rbm]:
        seeded = torch.Generator().manual_seed(1)
        return dbn.train_dbn(dbn.new_dbn((WIDTH, 96, 32), seeded), dbn.standardise(text), 100, 0.01, seeded)

    def attended() -> Tensor:
        first = gat.new_layer(96, 32, text.device, torch.Generator().manual_seed(3))
        fit = gat.train_gat(
            text, trained(), first, gat.two_hops(text, 0.4, 0.6), 20, torch.Generator().manual_seed(2)
        )
        features: Tensor = fit.features
        return features

    return {
        "bilayer refinement": compared,
        "average linkage": lambda: linkage.average_linkage(as_held(text), 0.3),
        "DBN": lambda: dbn.encode(trained(), dbn.standardise(text))[-1],
        "DBSCAN": lambda: clustering.dbscan(text, 0.6, 2),
        "DBN and GAT": attended,
        "joint relevance": lambda: clustering.joint_relevance(text, THEMES, 0.6, 2),
    }


def timed(stage: Stage) -> tuple[Tensor, float]:
    """Copying the result back waits for the device."""
    start = time.perf_counter()
    return torch.as_tensor(stage()).cpu(), time.perf_counter() - start


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("--events", type=int, default=5000)
    options.add_argument("--against", default="cuda")
    given = options.parse_args()
    if given.against != "cpu" and not torch.cuda.is_available():
        options.error("this machine has no CUDA device; --against cpu runs torch against numpy")
    other = torch.device(given.against)
    for warm_up in stages(THEMES, other, Tensor.clone).values():
        warm_up()
    print(f"| {given.events} events | cpu, s | {other}, s | values that agree |\n|---|---|---|---|")
    shares, theirs = [], stages(given.events, other, Tensor.clone)
    for name, stage in stages(given.events, torch.device("cpu"), Tensor.numpy).items():
        (expected, cpu_seconds), (found, seconds) = timed(stage), timed(theirs[name])
        shares.append(float(((expected - found).abs() <= TOLERANCE).float().mean()))
        print(f"| {name} | {cpu_seconds:.2f} | {seconds:.2f} | {shares[-1]:.2%} |", flush=True)
    sys.exit(min(shares) < AGREEMENT)


if __name__ == "__main__":
    main()
