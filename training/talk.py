"""Reads the public conversations in talk/: PriMock57, MTS-Dialog, CounselChat and oral histories."""

import json
import lzma
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from graphcore.model.truth import Role


def read_talk(data: Path, name: str) -> Iterator[tuple[str, list[tuple[Role, str]]]]:
    """Each conversation of a public set in talk/: its id, and its turns as role and text."""
    with lzma.open(data / "talk" / f"{name}.jsonl.xz", "rt", encoding="utf-8") as lines:
        for row in map(json.loads, lines):
            yield row["id"], _turns_of(row)


def _turns_of(row: dict[str, Any]) -> list[tuple[Role, str]]:
    if "turns" in row:
        return [(turn["role"], turn["text"]) for turn in row["turns"]]
    if "text" in row:
        return [("patient", row["text"])]
    said = (line.partition(":") for line in row["dialogue"].splitlines() if line.strip())
    return [
        ("patient" if re.match("Patient|Guest_family", who) else "clinician", text.strip())
        for who, _, text in said
    ]
