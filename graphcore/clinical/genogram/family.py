"""Places the patient's relatives: whose child, partner or sibling each one is.

A kin term is a path from its owner: a mother-in-law is a partner's mother. Where the path is certain but
passes through someone who was never mentioned, that person is a placeholder. Where it is not certain, as for
"my aunt", the relative gets their generation and no line, and `Person.doubt` says what is missing.
"""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from msgspec.structs import replace

from graphcore.clinical.genogram.records import BONDS, UNIONS, Ending, Sex, Tie, TieKind
from graphcore.clinical.genogram.statements import Statement
from graphcore.extract.lexicon.people import is_kin, roles
from graphcore.model.ids import SELF
from graphcore.search.results import Quote


def _each(table: dict[str, tuple[int, str]]) -> dict[str, tuple[int, str]]:
    return {concept: place for concepts, place in table.items() for concept in concepts.split(", ")}


PLACES = _each(
    {
        "mother, father, parent": (-1, "parent"),
        "daughter, son, child, baby": (1, "child"),
        "sister, brother, sibling, twin": (0, "sibling"),
        "wife, husband, spouse": (0, "married"),
        "partner, girlfriend, boyfriend": (0, "partners"),
        "ex-wife, ex-husband": (0, "divorced"),
        "ex-girlfriend, ex-boyfriend, ex": (0, "separated"),
        "stepmother, stepfather": (-1, "parent's couple"),
        "stepdaughter, stepson": (1, "partner's child"),
        "mother-in-law, father-in-law, in-law": (-1, "partner's parent"),
        "grandmother, grandfather, grandparent": (-2, "side's parent"),
        "aunt, uncle": (-1, "side's sibling"),
        "half-sister, half-brother": (0, "side's child"),
        "great-grandmother, great-grandfather": (-3, "side"),
        "cousin": (0, "side"),
        "granddaughter, grandson, grandchild": (2, "whose_child"),
        "great-grandchild": (3, "whose_child"),
        "niece, nephew": (1, "whose_child"),
        "stepsister, stepbrother": (0, "whose_child"),
        "daughter-in-law, son-in-law": (1, "whose_partner"),
        "sister-in-law, brother-in-law": (0, "how"),
        "foster mother, foster father": (-1, ""),
    }
)
"""For each kin term: the generation, counted from its owner's, and the way there or what is left open."""
PARTINGS: tuple[Ending, ...] = ("separated", "divorced")
COUPLE_TIES = ("couple", "married", "partners", *PARTINGS, "not_partners")
SIDES: dict[str, Sex] = {"mothers_side": "female", "fathers_side": "male"}
PARENT_OF_SEX = {"female": "mother", "male": "father", "unknown": "parent"}

Pair = frozenset[str]


@dataclass
class Person:
    id: str
    concept: str | None = None
    owner: str | None = None
    sex: Sex = "unknown"
    is_named: bool = False
    is_group: bool = False
    is_placeholder: bool = False
    quotes: tuple[Quote, ...] = ()
    doubt: str = ""
    """A key of the texts' table `doubts_of_place`."""
    also: list[str] = field(default_factory=list)


class Family:
    """The people and their ties. What a clinician entered outranks what was said, and nothing else does."""

    def __init__(self, people: Iterable[Person], statements: Sequence[Statement]) -> None:
        self.people = {one.id: one for one in people}
        self.parents: dict[str, dict[str, Tie]] = defaultdict(dict)
        """For each child, the tie to each parent."""
        self.unions: dict[Pair, Tie] = {}
        self.bonds: dict[Pair, Tie] = {}
        self._same: dict[str, str] = {}
        self._not_parents: set[Pair] = set()
        self._not_partners: set[Pair] = set()
        self._siblings: list[Statement] = []
        self._sides: dict[str, Statement] = {}

        entered = [one for one in statements if one.entered]
        told = [one for one in statements if not one.entered]
        self._note_entered(entered)
        for person in list(self.people.values()):
            if (way := self._way(person)) in ("parent", "child", "sibling", *COUPLE_TIES):
                self._add(Statement(way, person.id, person.owner or "", person.quotes))
        kin = self._kin()
        of_kin = [one for one in told if one.tie not in BONDS and kin & {one.one, one.other}]
        for statement in of_kin:
            self._add(statement)
        for statement in (one for one in entered if one.tie in COUPLE_TIES):
            self._add(statement)
        for person in list(self.people.values()):
            self._follow_path(person)
        self._share_parents()
        self._join_parents()
        for statement in (one for one in of_kin if one.tie in COUPLE_TIES and not one.other):
            self._add_unnamed_partner(statement)
        for statement in (one for one in (*told, *entered) if one.tie in (*BONDS, "no_bond")):
            self._add_bond(statement)
        self.generations = self._generations()

    def kept(self, person_id: str) -> str:
        """The id under which someone is drawn."""
        return self._same.get(person_id, person_id)

    def meant_by(self, person_id: str) -> list[str]:
        """The person, or for "my parents" the two of them."""
        person = self.people[person_id]
        if person.is_group and person.concept == "parent" and person.owner:
            return self._both_parents(self.kept(person.owner), person.quotes)
        return [self.kept(person_id)]

    def ties(self) -> Iterator[Tie]:
        descents = (tie for parents in self.parents.values() for tie in parents.values())
        for tie in (*self.unions.values(), *descents, *self.bonds.values()):
            if all(one in self.generations for one in tie.people):
                yield tie

    def _way(self, person: Person) -> str:
        if person.owner not in self.people or (person.is_group and person.concept == "parent"):
            return ""
        return PLACES.get(person.concept or "", (0, ""))[1]

    def _kin(self) -> set[str]:
        """The patient, and those whom kin terms alone lead to."""
        kin, count = {SELF}, 0
        while count < len(kin):
            count = len(kin)
            kin |= {one.id for one in self.people.values() if one.owner in kin and is_kin(one.concept)}
        return kin

    def _note_entered(self, entered: Sequence[Statement]) -> None:
        """Take in the clinicians' ties of descent first, so that words cannot take their places."""
        latest = {
            (frozenset((one.one, one.other)), one.tie in SIDES): one
            for one in entered
            if one.tie in ("parent", "child", "not_parent", "sibling", *SIDES)
        }
        for statement in reversed(latest.values()):
            self._add(statement)

    def _add(self, said: Statement) -> None:
        if said.one not in self.people or (said.other and said.other not in self.people):
            return
        if said.tie in COUPLE_TIES:
            pair = [said.one, said.other] if said.other else self.meant_by(said.one)
            if len(pair) == 2:
                self._add_couple(said._replace(one=self.kept(pair[0]), other=self.kept(pair[1])))
        elif said.tie in SIDES:
            known = self._sides.setdefault(said.one, said)
            if known.tie != said.tie and not known.entered:
                self._sides[said.one] = said._replace(tie="")
        elif said.tie == "sibling":
            self._siblings.append(said)
        elif said.tie == "not_parent":
            self._not_parents.add(frozenset((said.one, said.other)))
        else:
            parent, child = (said.one, said.other) if said.tie == "parent" else (said.other, said.one)
            self._add_parent(Tie("parent", (self.kept(parent), self.kept(child)), said.quotes, said.entered))

    def _add_parent(self, tie: Tie) -> None:
        parent_id, child_id = tie.people
        known, parent = self.parents[child_id], self.people[parent_id]
        if frozenset(tie.people) in self._not_parents or parent_id in known or parent.is_group:
            return
        if child_id in self._ancestors(parent_id):
            return
        alike = [one for one in map(self.people.__getitem__, known) if one.sex == parent.sex != "unknown"]
        if alike and not tie.entered:
            # Nobody has two mothers by these words alone: they are one woman, or the second has no place.
            if self._is_only_a_role(parent) and not known[alike[0].id].entered:
                self._same[parent_id] = alike[0].id
                alike[0].also.append(parent_id)
            elif self._is_only_a_role(alike[0]) and SELF not in (parent_id, alike[0].id):
                self._replace(alike[0], parent)
        elif len(known) < 2:
            known[parent_id] = tie

    def _is_only_a_role(self, person: Person) -> bool:
        """Whether nothing is known of someone but that they are somebody's parent."""
        has_children = any(person.id in parents for parents in self.parents.values())
        has_ties = self.parents.get(person.id) or any(person.id in pair for pair in self.unions)
        is_parent = self._way(person).endswith("parent")
        return is_parent and not (person.is_named or has_ties or (has_children and person.also))

    def _replace(self, old: Person, new: Person) -> None:
        self._same[old.id] = new.id
        new.also.append(old.id)
        for child_id, parents in self.parents.items():
            if tie := parents.pop(old.id, None):
                parents[new.id] = replace(tie, people=(new.id, child_id))

    def _ancestors(self, person_id: str) -> set[str]:
        """The person, and all from whom they descend."""
        return {person_id}.union(*map(self._ancestors, self.parents.get(person_id, ())))

    def _add_couple(self, said: Statement) -> None:
        pair = frozenset((said.one, said.other))
        old = self.unions.get(pair)
        if said.tie == "not_partners":
            self.unions.pop(pair, None)
            self._not_partners.add(pair)
            return
        is_possible = pair not in self._not_partners and self._could_be_couple(said.one, said.other)
        if len(pair) < 2 or not (old or said.entered or is_possible):
            return
        self._not_partners.discard(pair)
        tie = old or Tie("couple", (said.one, said.other))
        tie = replace(tie, quotes=tuple(dict.fromkeys((*tie.quotes, *said.quotes))), entered=said.entered)
        if said.tie in PARTINGS:
            ended: Ending = "separated" if said.tie == "separated" else "divorced"
            if tie.ended != "divorced" or ended == "divorced" or said.entered:
                until = said.year or (tie.until if ended == tie.ended else "")
                kind = "married" if ended == "divorced" else tie.kind
                tie = replace(tie, kind=kind, ended=ended, until=until)
        elif said.tie != "couple":
            # A wedding that is told after the divorce is still the one that came before it.
            is_married = said.tie == "married" or (tie.kind == "married" and not said.entered)
            tie = replace(tie, kind="married" if is_married else "partners", since=said.year or tie.since)
            tie = replace(tie, ended=None, until="") if said.entered else tie
        self.unions[pair] = tie

    def _add_unnamed_partner(self, said: Statement) -> None:
        """Take in "I got divorced". It is never taken to end a marriage that was told as standing."""
        person = self.people[self.kept(said.one)]
        if person.is_group:
            return
        unions = {
            one: tie for pair, tie in self.unions.items() if person.id in pair for one in pair - {person.id}
        }
        is_parting = said.tie in PARTINGS
        fitting = [
            one
            for one, tie in unions.items()
            if self.people[one].is_placeholder or (tie.ended if is_parting else tie.kind == "married")
        ]
        if not unions:
            fitting = [self._placeholder("partner", person.id, "unknown", said.quotes)]
        if len(fitting) == 1 and (is_parting or len(unions) < 2):
            old = unions.get(fitting[0])
            if not (old and (old.entered or (old.since and not is_parting))):
                self._add_couple(said._replace(one=fitting[0], other=person.id))
        elif is_parting and not fitting:
            person.doubt, person.quotes = "parted", (*person.quotes, *said.quotes)

    def _could_be_couple(self, *pair: str) -> bool:
        """Whether kin terms allow it. "I married my daughter off" and "the priest married us" make none."""
        one, other = (self.people[person_id] for person_id in pair)
        if one.is_group or other.is_group:
            return False
        for person, partner in ((one, other), (other, one)):
            if person.owner == partner.id and person.concept:
                return self._way(person) in COUPLE_TIES or person.concept in ("friend", "lover")
        if None not in (levels := [self._level(one), self._level(other)]):
            is_sibling = one.owner == other.owner and {self._way(one), self._way(other)} in (
                {"child"},
                {"sibling"},
            )
            return levels[0] == levels[1] and not is_sibling
        return all(person.is_named or is_kin(person.concept) or person.id == SELF for person in (one, other))

    def _level(self, person: Person) -> int | None:
        """Their generation by kin terms alone, if those lead to the patient."""
        level = 0
        for _ in self.people:
            if person.id == SELF:
                return level
            if person.concept not in PLACES or person.owner not in self.people:
                break
            level, person = level + PLACES[person.concept][0], self.people[person.owner]
        return None

    def _follow_path(self, person: Person) -> None:
        """Place a relative of two steps, such as a partner's mother."""
        first, _, last = self._way(person).partition("'s ")
        if not last:
            is_open = first in ("side", "whose_child", "whose_partner", "how")
            side = self._sides.get(person.id) if first == "side" else None
            person.doubt = (side and side.tie) or first if is_open else ""
            return
        if self._is_placed(person, last):
            return
        owner, side = self.kept(person.owner or ""), self._sides.get(person.id)
        between = None
        if first == "partner":
            between = self._partner_of(owner, person)
        elif first == "parent":
            between = self._parent_of(owner, "male" if person.sex == "female" else "female", person.quotes)
        elif side and side.tie:
            between = self._parent_of(owner, SIDES[side.tie], side.quotes)
        if between:
            quotes = tuple(dict.fromkeys((*person.quotes, *(side.quotes if side else ()))))
            self._add(Statement(last, person.id, between, quotes, side.entered if side else None))
        else:
            person.doubt = "side" if first == "side" else "how"

    def _is_placed(self, person: Person, step: str) -> bool:
        """Whether a statement has already given the last step of their path."""
        if step == "couple":
            return any(person.id in pair for pair in self.unions)
        if step == "sibling":
            return any(one.one == person.id for one in self._siblings)
        if step == "child":
            return bool(self.parents.get(person.id))
        return any(person.id in parents for parents in self.parents.values())

    def _partner_of(self, owner: str, relative: Person) -> str | None:
        """The partner through whom an in-law or a stepchild is related: the only one, or the present one."""
        unions = {one: tie for pair, tie in self.unions.items() if owner in pair for one in pair - {owner}}
        if not unions:
            partner = self._placeholder("partner", owner, "unknown", relative.quotes)
            self._add_couple(Statement("couple", partner, owner, relative.quotes))
            return partner
        present = [*unions] if len(unions) == 1 else [one for one, tie in unions.items() if not tie.ended]
        return present[0] if len(present) == 1 else None

    def _parent_of(self, child: str, sex: Sex, quotes: tuple[Quote, ...]) -> str | None:
        known = self.parents[child]
        if found := next((one for one in known if self.people[one].sex == sex), None):
            return found
        for vacant in map(self.people.__getitem__, known):
            if vacant.is_placeholder and vacant.sex == "unknown":
                vacant.sex, vacant.concept = sex, PARENT_OF_SEX[sex]
                return vacant.id
        return self._new_parent(child, sex, quotes) if len(known) < 2 else None

    def _both_parents(self, child: str, quotes: tuple[Quote, ...]) -> list[str]:
        while len(self.parents[child]) < 2:
            self._new_parent(child, "unknown", quotes)
        return list(self.parents[child])

    def _new_parent(self, child: str, sex: Sex, quotes: tuple[Quote, ...]) -> str:
        parent = self._placeholder(PARENT_OF_SEX[sex], child, sex, quotes)
        self.parents[child][parent] = Tie("parent", (parent, child), quotes)
        return parent

    def _placeholder(self, concept: str, owner: str, sex: Sex, quotes: tuple[Quote, ...]) -> str:
        new_id = f"placeholder:{len(self.people)}"
        self.people[new_id] = Person(new_id, concept, owner, sex, is_placeholder=True, quotes=quotes)
        return new_id

    def _share_parents(self) -> None:
        """Give each sibling the parents of the one whose sibling they are, besides any of their own."""
        for person in list(self.people.values()):
            if person.is_group and person.concept == "parent" and person.owner in self.people:
                self.meant_by(person.id)
        waiting = [one._replace(one=self.kept(one.one), other=self.kept(one.other)) for one in self._siblings]
        while waiting:
            siblings = {one.one for one in waiting}
            said = next((one for one in waiting if one.other not in siblings), waiting[0])
            waiting.remove(said)
            sibling, owner = said.one, said.other
            if not self.parents[owner]:
                if said.entered and self.parents[sibling]:
                    sibling, owner = owner, sibling
                else:
                    self._new_parent(owner, "unknown", said.quotes)
            for parent in list(self.parents[owner]):
                taken = {self.people[one].sex for one in self.parents[sibling]} - {"unknown"}
                if self.people[parent].sex not in taken:
                    self._add_parent(Tie("parent", (parent, sibling), said.quotes, said.entered))

    def _join_parents(self) -> None:
        """Two parents of one child are a couple, of whom nothing more may be known."""
        for parents in self.parents.values():
            for one, other in combinations(parents, 2):
                quotes = tuple(dict.fromkeys((*parents[one].quotes, *parents[other].quotes)))
                self.unions.setdefault(frozenset((one, other)), Tie("couple", (one, other), quotes))

    def _add_bond(self, said: Statement) -> None:
        """The latest word on a pair stands. "My parents" are both of them."""
        if said.one not in self.people or (said.other and said.other not in self.people):
            return
        ones = self.meant_by(said.one)
        pairs = [(one, other) for one in ones for other in self.meant_by(said.other)] if said.other else []
        for one, other in pairs or combinations(ones, 2):
            old = self.bonds.pop(pair := frozenset((one, other)), None)
            kind: TieKind | None = next((bond for bond in BONDS if bond == said.tie), None)
            if kind and one != other:
                earlier = old.quotes if old and old.kind == kind else ()
                self.bonds[pair] = Tie(kind, (one, other), (*said.quotes, *earlier), said.entered)

    def _generations(self) -> dict[str, int]:
        """The generation of everyone who belongs to the family: by ties if possible, or else by kin term."""
        steps: dict[str, list[tuple[str, int]]] = defaultdict(list)
        descents = [tie for parents in self.parents.values() for tie in parents.values()]
        for tie in (*descents, *self.unions.values()):
            (one, other), down = tie.people, int(tie.kind not in UNIONS)
            steps[one].append((other, down))
            steps[other].append((one, -down))
        generations: dict[str, int] = {}
        starts = [(SELF, 0)]
        while starts:
            waiting = deque(starts[:1])
            while waiting:
                person_id, generation = waiting.popleft()
                if person_id not in generations:
                    generations[person_id] = generation
                    waiting.extend((other, generation + down) for other, down in steps[person_id])
            starts = [
                (one.id, generations[owner] + PLACES[one.concept][0])
                for one in self.people.values()
                if one.id not in generations and one.id not in self._same and one.concept in PLACES
                if (owner := self.kept(one.owner or "")) in generations
                if not (one.is_group and one.concept == "parent")
            ]
        for person in self.people.values():
            if steps[person.id] and self._has_answer(person):
                person.doubt = ""
        return generations

    def _has_answer(self, person: Person) -> bool:
        """Whether some statement has settled what their kin term left open."""
        if person.doubt == "parted":
            return False
        has_parents = bool(self.parents.get(person.id))
        has_partner = any(person.id in pair for pair in self.unions)
        return has_parents if person.doubt == "whose_child" else has_parents or has_partner


def narrower(concept: str | None) -> tuple[str, ...]:
    """The concept, and those that it may stand for."""
    role = roles().get(concept or "")
    return (role.concept, *role.includes) if role else ()
