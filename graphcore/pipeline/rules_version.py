"""The version of the rules: a digest of the code, data and weights that derive a graph from stored parses.

Each graph records the version that derived it, and is derived again when that is no longer the present one.
"""

import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

PACKAGE = Path(__file__).parents[1]

RULE_MODULES = ("pipeline.derive", "language.detect")
"""The rules are these modules, and all that they import from the package, directly or not."""
OTHER_MODULES = ("errors", "settings", "model.clinic", "pipeline.rules_version")
"""The rules import these, but they hold none. Each stage's default settings are in a module of its own."""

TEXT_SUFFIXES = (".py", ".toml", ".csv")
DATA_SUFFIXES = (".toml", ".csv", ".gz", ".xz", ".safetensors")
OTHER_DATA = (
    "*/web/*",
    "*/chat.toml",
    "*/crisis.toml",
    "*/goals.toml",
    "*/kinship.toml",
    "*/measures.toml",
    "*/recall.toml",
    "*/replies.toml",
    "*/risk.toml",
    "*/speech.toml",
    "*/transcripts.toml",
    "demo.toml",
    "fhir_relatives.toml",
    "helplines.toml",
    "weights/asked_fact*",
    "weights/expected_answer*",
    "weights/forget*",
    "weights/importance*",
    "weights/reader*",
    "weights/risk*",
    "weights/parser*",
)
"""The data that deriving does not read. Any new file counts as a rule until it is listed here.

Flags and parses are stored, not derived. A parse records its own model's version, which `rebuild` checks.
"""

_IMPORT = re.compile(r"from graphcore\.([\w.]+) import (\([^)]*\)|.*)")


@cache
def rules_version(package: Path = PACKAGE) -> str:
    """Reads the files without importing them, and gives the same result whatever their line endings."""
    digest = sha256()
    for name in sorted(file.relative_to(package).as_posix() for file in rule_files(package)):
        content = (package / name).read_bytes()
        if name.endswith(TEXT_SUFFIXES):
            content = content.replace(b"\r\n", b"\n")
        digest.update(f"{name}\0{len(content)}\0".encode())
        digest.update(content)
    return digest.hexdigest()[:16]


def rule_files(package: Path = PACKAGE) -> Iterator[Path]:
    yield from _modules(package)
    other = {file for pattern in OTHER_DATA for file in (package / "data").glob(pattern)}
    for file in (package / "data").rglob("*"):
        if file.suffix in DATA_SUFFIXES and file not in other and not file.name.startswith("."):
            yield file


def _modules(package: Path) -> Iterator[Path]:
    files = {
        ".".join(file.relative_to(package).with_suffix("").parts): file for file in package.rglob("*.py")
    }
    for module in OTHER_MODULES:
        del files[module]
    waiting = list(RULE_MODULES)
    while waiting:
        if file := files.pop(waiting.pop(), None):
            yield file
            for source, names in _IMPORT.findall(file.read_text(encoding="utf-8")):
                # An imported name may be a module of the package that it is imported from.
                waiting += [source, *(f"{source}.{name}" for name in re.findall(r"\w+", names))]
