"""Cuts the labelled excerpts of two sets of oral histories out of their repositories, into talk/.

The labels are character offsets into the text made here, so any change to that text breaks them.
"""

import argparse
import json
import lzma
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import groupby
from pathlib import Path
from xml.etree import ElementTree

from graphcore.model.truth import Role
from training.sessions import SESSIONS

LABELS = SESSIONS / "talk-oral-histories.jsonl"

Turns = list[tuple[Role, str]]

_TEI = "{http://www.tei-c.org/ns/1.0}"
_EDITORIAL = {
    "bibl",
    "corr",
    "desc",
    "expan",
    "incident",
    "kinesic",
    "listObject",
    "listPerson",
    "reg",
    "supplied",
}
_HESITATION = re.compile(r"e+h*m*h*|m+h*|a+h+m*|amh|h+m+|u+h*m+h*", re.IGNORECASE)
_NEEDLESS_SPACE = re.compile(r" (?=[,.;:?!])|(\b(?:l|d|un|dell|all|nell|dall|sull|quell)['’]) ")


def testimony(tei: str) -> Turns:
    """The turns of a testimony in TEI, as they were spoken. The witness is whoever says most."""
    said = [
        # One transcript sometimes has "ŧ" for "t" in the name of its witness.
        (turn.get("who", "").lstrip("#").lower().replace("ŧ", "t"), " ".join(_spoken(turn).split()))
        for turn in ElementTree.fromstring(tei).iter(f"{_TEI}u")
    ]
    witness = Counter(who for who, text in said for _ in text.split()).most_common(1)[0][0]
    return _joined(
        ("patient" if who == witness else "clinician", _NEEDLESS_SPACE.sub(r"\1", text)) for who, text in said
    )


def _spoken(element: ElementTree.Element) -> str:
    tag = element.tag.removeprefix(_TEI)
    if tag == "vocal":
        sound = "".join(element.itertext()).strip().strip(".")
        return sound if _HESITATION.fullmatch(sound) else ""
    if tag in _EDITORIAL:
        return ""
    return (element.text or "") + "".join(f" {_spoken(child)} {child.tail or ''}" for child in element)


def _joined(turns: Iterable[tuple[Role, str]]) -> Turns:
    """Drops the empty turns, and makes one of each run by the same side."""
    runs = groupby((turn for turn in turns if turn[1]), key=lambda turn: turn[0])
    return [(role, " ".join(text for _, text in run)) for role, run in runs]


def testimonies(repository: Path) -> dict[str, Turns]:
    """The spoken testimonies of Voci dall'Inferno, by witness."""
    files = {
        path.stem.split("_")[0]: path.read_text(encoding="utf-8")
        for path in (repository / "Codifiche armonizzate").glob("*.xml")
    }
    return {witness: testimony(tei) for witness, tei in files.items() if "<u " in tei}


def interviews(repository: Path) -> dict[str, Turns]:
    """YIELD's interviews: whole from one file, and pieced together from blocks of six turns in three more."""
    datasets = repository / "datasets"
    found: dict[str, dict[int, tuple[Role, str]]] = defaultdict(dict)
    for part in ("dev/dev-001", "test/test-001", "train/train-014"):
        lines = (datasets / f"yield-v1-experimental/{part}.jsonl").read_bytes().splitlines()
        for block in map(json.loads, lines):
            name, first = block["block_id"].split(":")
            for number, turn in enumerate(block["messages"][1:], int(first)):
                found[name][number] = ("patient" if turn["role"] == "user" else "clinician", turn["content"])
    for whole in json.loads((datasets / "yield-v1/train/train-014.json").read_bytes()):
        found[whole["dialogue_id"]] = {
            number: ("patient" if turn["role"] == "respondent" else "clinician", turn["utterance"])
            for number, turn in enumerate(whole["turns"])
        }
    return {
        name.replace("returned-peace-corps-volunteers", "rpcv"): _joined(
            (role, " ".join(text.replace(r"\n", " ").split())) for _, (role, text) in sorted(turns.items())
        )
        for name, turns in found.items()
    }


def excerpt(turns: Turns, start: tuple[int, int], end: tuple[int, int]) -> Turns:
    """The part of a conversation between two places, each a turn and a character in it."""
    part = turns[start[0] : end[0] + 1]
    part[-1] = (part[-1][0], part[-1][1][: end[1]])
    part[0] = (part[0][0], part[0][1][start[1] :])
    return part


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--voci", type=Path, required=True, help="a checkout of Voci-Dall-Inferno")
    parser.add_argument(
        "--yield",
        dest="yield_",
        metavar="YIELD",
        type=Path,
        required=True,
        help="a checkout of yield-information-elicitation",
    )
    parser.add_argument("--data", type=Path, required=True, help="the data folder")
    args = parser.parse_args()
    sources = {"voci-dall-inferno": testimonies(args.voci), "us-oral-histories": interviews(args.yield_)}
    rows = [json.loads(line) for line in LABELS.read_bytes().splitlines()]
    (args.data / "talk").mkdir(parents=True, exist_ok=True)
    for name, conversations in sources.items():
        with lzma.open(args.data / "talk" / f"{name}.jsonl.xz", "wt", encoding="utf-8") as out:
            for row in (row for row in rows if row["set"] == name):
                part = excerpt(conversations[row["id"].split("/")[0]], row["from"], row["to"])
                turns = [{"role": role, "text": text} for role, text in part]
                print(json.dumps({"id": row["id"], "turns": turns}, ensure_ascii=False), file=out)


if __name__ == "__main__":
    main()
