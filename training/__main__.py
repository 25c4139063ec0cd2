"""Rebuilds every shipped table, weight and graph: python -m training --data DIR [STEP ...]"""

import argparse
from collections.abc import Callable
from pathlib import Path

from graphcore.language.files import parser_digest
from training import (
    antecedents,
    episodes,
    event_head,
    facts,
    forget_head,
    history,
    importance,
    lexicon,
    medicines,
    reader,
    risk,
    search,
    story,
)
from training.graphs import export_graphs
from training.parser.build import build_parser, build_tables

# In order: the parser reads the tables, and the later steps use the parser.
STEPS: dict[str, Callable[[Path], None]] = {
    "tables": build_tables,
    "parser": build_parser,
    "lexicon": lexicon.build,
    "medicines": medicines.build,
    "history": history.build,
    "heads": event_head.build,
    "facts": facts.build,
    "episodes": episodes.build,
    "antecedents": antecedents.build,
    "forget": forget_head.build,
    "risk": risk.build,
    "story": story.build,
    "importance": importance.build,
    "search": search.build,
    "reader": reader.build,
}


def main() -> None:
    options = argparse.ArgumentParser(prog="python -m training", description=__doc__)
    options.add_argument("--data", type=Path, required=True, help="the folder of public data sets")
    options.add_argument(
        "steps", nargs="*", metavar="STEP", help=f"some of {', '.join(STEPS)}; all by default"
    )
    given = options.parse_args()
    if unknown := set(given.steps) - STEPS.keys():
        options.error(f"no such step: {', '.join(sorted(unknown))}")
    if not (given.data / "treebanks" / "train").is_dir():
        options.error(f"{given.data} has no treebanks/train: docs/language.md says what it must hold")
    if "lexicon" in (given.steps or STEPS) and not lexicon.DEBIAN_WORDNET.is_dir():
        options.error("the lexicon needs WordNet 3.0: install Debian's wordnet-base, or see docs/lexicon.md")
    # Graphs hold no weights, so they can come first. Later steps run the networks that earlier ones trained.
    print("Exporting the graphs", flush=True)
    export_graphs()
    for name, step in STEPS.items():
        if name in (given.steps or STEPS):
            print(f"Building the {name}", flush=True)
            step(given.data)
            parser_digest.cache_clear()


if __name__ == "__main__":
    main()
