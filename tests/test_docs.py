"""Every link, anchor, source path and benchmark command in the manual leads to something that exists."""

import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MANUAL = sorted(ROOT.glob("docs/*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "benchmarks/README.md", *MANUAL]
SOURCE_FOLDERS = (
    "actions",
    "agent",
    "benchmarks",
    "docker",
    "docs",
    "graphcore",
    "nlu_data",
    "tests",
    "training",
)
FILES = [
    path
    for folder in SOURCE_FOLDERS
    for path in (ROOT / folder).rglob("*")
    if path.is_file() and "__pycache__" not in path.parts
]
# A package that was moved leaves a folder of bytecode behind, so only folders with other files count.
FOLDERS = {folder for path in FILES for folder in path.parents if ROOT in folder.parents}
SOURCES = [*FILES, *FOLDERS]
FOLDER_NAMES = {folder.name for folder in FOLDERS}

# Paths that look like ours, but are in the reader's own bot or in Neo4j's folder.
NOT_OURS = {"actions/forms.py", "actions/lifeweave.py", "data/lifeweave.yml", "data/transactions/"}
EXAMPLE_LANGUAGE = re.compile(r"/fr\b")


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: str(page.relative_to(ROOT)))


def prose_of(page):
    return re.sub(r"^```.*?^```", "", page.read_text(encoding="utf-8"), flags=re.MULTILINE | re.DOTALL)


def anchors_of(page):
    """As GitHub makes them: the second heading "Search" is `search-1`."""
    headings = re.findall(r"^#+ (.*)", prose_of(page), flags=re.MULTILINE)
    counts = Counter(re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings)
    return {
        f"{name}-{number}" if number else name for name, count in counts.items() for number in range(count)
    }


def links_of(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose_of(page)) if "://" not in link]


def leads_somewhere(page, link):
    name, _, anchor = link.partition("#")
    target = page.parent / name if name else page
    return target.exists() and (not anchor or anchor in anchors_of(target))


def is_source_path(text):
    """A Python file, or a path that starts with one of our folders and ends in a file's ending or a slash."""
    if text in NOT_OURS or EXAMPLE_LANGUAGE.search(text):
        return False
    folder, slash, _ = text.partition("/")
    ends_like_a_path = text.endswith("/") or "." in Path(text).name
    return text.endswith(".py") or bool(slash and folder in FOLDER_NAMES and ends_like_a_path)


@each([*PAGES, ROOT / "CHANGELOG.md"])
def test_links_and_anchors_exist(page):
    assert [link for link in links_of(page) if not leads_somewhere(page, link)] == []


@each(PAGES)
def test_source_paths_exist(page):
    """A page may leave out the leading folders, and write `*` or LANGUAGE for a part that varies."""
    paths = filter(is_source_path, re.findall(r"`([\w./*-]+)`", prose_of(page)))
    patterns = [path.replace("LANGUAGE", "*") for path in paths]
    assert [pattern for pattern in patterns if not any(path.match(pattern) for path in SOURCES)] == []


@each(PAGES)
def test_benchmark_modules_exist(page):
    modules = re.findall(r"\bbenchmarks(?:\.\w+)+(?![\w.]*…)", page.read_text(encoding="utf-8"))
    assert [name for name in modules if not (ROOT / f"{name.replace('.', '/')}.py").exists()] == []


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    assert {page.name for page in MANUAL} - {index.name, *links_of(index)} == set()
