"""The genogram as data."""

from collections.abc import Callable
from typing import Literal

from msgspec import Struct

from graphcore.clinical.entered import Entered
from graphcore.clinical.face_sheet import Entry
from graphcore.model.parse import Language
from graphcore.search.results import Quote

Sex = Literal["female", "male", "unknown"]
TieKind = Literal["parent", "married", "partners", "couple", "close", "conflict", "distant", "cut_off"]
UNIONS: tuple[TieKind, ...] = ("married", "partners", "couple")
"""Of a `couple` it was not told whether they married: they had a child, or they parted."""
BONDS: tuple[TieKind, ...] = ("close", "conflict", "distant", "cut_off")
Ending = Literal["separated", "divorced"]


class Member(Struct, frozen=True):
    """One symbol: a relative, a group of relatives, or a placeholder."""

    id: str
    """Their id in the who's-who, unless they are a placeholder."""
    name: str
    """Empty if no name was told."""
    role: str
    """In the genogram's language: "sister", "Anna's husband"."""
    sex: Sex
    """From a word such as "aunt", or from a clinician. It is never guessed from a name."""
    generation: int
    """0 is the patient's, and -1 their parents'."""
    placeholder: bool = False
    """Nobody spoke of them, but another relative's place needs them."""
    group: bool = False
    note: str = ""
    """What is not known of their place: "side not told"."""
    also: tuple[str, ...] = ()
    """Other ids that can only mean the same person, as "my mother-in-law" and "my wife's mother" do."""
    years: str = ""
    """Of birth and death, as far as they were told: "1931–2009"."""
    born: Entry | None = None
    died: Entry | None = None
    at_home: Entry | None = None
    """The line of the patient's face sheet by which they live together."""
    health: tuple[Entry, ...] = ()
    """Their conditions and substances, past ones too."""
    quotes: tuple[Quote, ...] = ()
    """The words that say who they are."""
    entered: Entered | None = None
    """The correction that added them, if they were never mentioned."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.role})" if self.name and self.role else self.name or self.role


class Tie(Struct, frozen=True):
    """One line between two members."""

    kind: TieKind
    people: tuple[str, str]
    """For `parent`, the parent and then the child."""
    quotes: tuple[Quote, ...] = ()
    entered: Entered | None = None
    ended: Ending | None = None
    since: str = ""
    """With `until`, the years in which a couple married and parted, if they were told."""
    until: str = ""


class Genogram(Struct, frozen=True):
    language: Language
    members: tuple[Member, ...]
    """The oldest generation first. The patient's id is `self`."""
    ties: tuple[Tie, ...]
    unplaced: tuple[Member, ...] = ()
    """Relatives who are not drawn, since the words leave their place open: "a relative", "some children"."""
    plain: bool = False

    def svg(
        self, *, legend: bool = True, font: str = "sans-serif", link: Callable[[str], str] | None = None
    ) -> str:
        """Draw it. `link` gives the address to which a member's id, or "tie-NUMBER", leads."""
        from graphcore.clinical.genogram.drawing import svg

        return str(svg(self, with_legend=legend, font=font, link=link))

    def describe(self) -> list[str]:
        """All that the drawing shows, in words: one line for each member."""
        from graphcore.clinical.genogram.wording import describe

        return [describe(self, member) for member in self.members]
