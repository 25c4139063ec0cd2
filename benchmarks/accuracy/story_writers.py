"""Measures the life story on the project's own lives, each with weights that never saw its writer.

    python -m benchmarks.accuracy.story_writers [--defaults] [WRITER ...]

Every weight is fitted again for each writer, which takes about a minute.
"""

import argparse
from functools import partial
from statistics import fmean

from benchmarks.accuracy.story import MERGING, VARIANTS, pooled
from graphcore.language.analyser import load_analyser
from graphcore.language.settings import LanguageSettings
from graphcore.story.consolidate import consolidate_with
from graphcore.story.weights import Weights
from training.story import fit, read_examples

FIGURES = (*MERGING, "offered", "order", "topics")


def main() -> None:
    options = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    options.add_argument("writers", nargs="*", metavar="WRITER", help="all by default")
    options.add_argument("--defaults", action="store_true", help="leave out the other methods")
    given = options.parse_args()
    examples = read_examples(load_analyser(LanguageSettings(device="cpu")))
    print("| Writer | Method |", " | ".join(FIGURES), "|\n|---|---|" + "---|" * len(FIGURES))
    for writer in given.writers or sorted({one.life.writer for one in examples.lives}):
        weights = Weights(*(part.numpy() for part in fit(examples.without(writer))))
        lives = [(one.life, one.graph) for one in examples.lives if one.life.writer == writer]
        for name, settings in list(VARIANTS.items())[: 1 if given.defaults else None]:
            figures = pooled(partial(consolidate_with, settings=settings, weights=weights), lives)
            means = (f"{fmean(figures[one]):.2f}" if figures[one] else "–" for one in FIGURES)
            print(f"| {writer} | {name} |", " | ".join(means), "|", flush=True)


if __name__ == "__main__":
    main()
