"""Whether a clause is asserted: its polarity, modality, source and tense.

A clause starts from what the clause above it passes down, and its own words then change that.
"""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.negation import is_negated
from graphcore.model.personal import Modality, Status, Tense

_MODALITY_OF: dict[Frame, Modality] = {
    "wish": "wish",
    "fear": "fear",
    "dream": "dream",
    "wonder": "question",
    "may": "possibility",
    "direct": "obligation",
    "should": "obligation",
    "intend": "intention",
}
_PRESUPPOSING: tuple[Frame, ...] = ("fail", "stop", "like", "aspect", "motion", "going", "intend", "able")
"""A finite clause after these is taken for granted: "I forgot that she left", "I hate that he drinks"."""


class Stance(Struct, frozen=True):
    """How a clause is put forward: as fact, denial, plan, hypothesis or another's claim."""

    tense: Tense = "present"
    negated: bool = False
    modality: Modality | None = None
    reported: bool = False
    source_id: str | None = None
    habitual: bool = False

    @property
    def status(self) -> Status:
        if self.reported:
            return "reported"
        if self.modality not in (None, "plan"):
            return "hypothetical"
        if self.negated:
            return "negated"
        return "planned" if self.modality else "happened"

    def under(self, modality: Modality) -> "Stance":
        """Add a modality, unless one other than a plan is set already: a plan inside a fear is a fear."""
        return self if self.modality not in (None, "plan") else replace(self, modality=modality)

    def with_status(self, status: Status) -> "Stance":
        """The stance with that status, and as much of the rest as fits it."""
        if status == self.status:
            return self
        if status == "reported":
            return self.claimed_by(None)
        own = replace(self, reported=False, source_id=None)
        if status == "hypothetical":
            return own.under("possibility")
        if status == "planned":
            return replace(own, negated=False, modality="plan", tense="future")
        # A "will" or "would" that states a fact tells of a habit: "on Sundays we would go to chapel".
        will, would = self.tense == "future", self.modality == "condition"
        return replace(
            own,
            negated=status == "negated",
            modality=None,
            habitual=self.habitual or will or would,
            tense="present" if will else self.tense,
        )

    def claimed_by(self, source_id: str | None) -> "Stance":
        return replace(self, reported=True, source_id=source_id or self.source_id)

    def presupposed(self) -> "Stance":
        """The stance of a clause that is taken for granted: in "I fear the man who hit me", he did hit."""
        dream = self.modality if self.modality == "dream" else None
        return Stance(self.tense, modality=dream, reported=self.reported, source_id=self.source_id)


class Stances:
    """Works out each clause's stance once, on demand."""

    def __init__(
        self,
        speaker: str,
        subjects: Callable[[Clause], tuple[str, ...]],
        attributed: Callable[[Clause], tuple[str | None] | None],
    ) -> None:
        """`attributed` gives the source of a clause that is quoted, or that names one ("according to")."""
        self._speaker = speaker
        self._subjects = subjects
        self._attributed = attributed
        self._known: dict[Clause, Stance] = {}

    def of(self, clause: Clause) -> Stance:
        if clause not in self._known:
            stance = _with_own_words(clause, self._inherited(clause))
            if source := self._attributed(clause):
                stance = stance.claimed_by(*source)
            self._known[clause] = stance
        return self._known[clause]

    def _inherited(self, clause: Clause) -> Stance:
        parent = clause.parent
        if parent is None:
            return Stance()
        above = self.of(parent)
        if clause.link == "complement":
            return self._completing(clause, parent, above)
        if clause.link == "conjunct":
            return self._conjoined(clause, parent, above)
        if clause.link == "adverbial":
            return _adverbial(clause, above)
        if clause.link == "relative":
            stance = replace(above.presupposed(), reported=False, source_id=None)
            return stance.under("possibility") if _mood(clause) == "Sub" else stance
        return above.presupposed()

    def _conjoined(self, clause: Clause, first: Clause, above: Stance) -> Stance:
        joined_by = {cue for word in clause.node.kids("cc") for cue in word.cues}
        if not (clause.finite or clause.node.kids("nsubj")) or clause.finite is first.finite:
            return replace(above, negated=above.negated and "disjunction" in joined_by)
        if "contrast" in joined_by and self._speaker in self._subjects(clause):
            return Stance(above.tense, modality=above.presupposed().modality)
        stance = self._inherited(first)
        if "condition" in first.marks and first.link == "adverbial":
            return stance
        hedged = "possibility" in first.cues and not clause.node.kids("nsubj") and "contrast" not in joined_by
        return replace(stance.under("possibility") if hedged else stance, negated=False)

    def _completing(self, clause: Clause, parent: Clause, above: Stance) -> Stance:
        """The stance that a complement inherits, by the frame that governs it."""
        frame = clause.governing
        apart = replace(above, negated=False, habitual=False)
        if "condition" in clause.marks:
            return apart.under("question")
        if frame == "accuse":
            return apart.claimed_by(next(iter(self._subjects(parent)), None))
        if frame in ("say", "think", "deny", "hearsay", "perceive", "know", None) and _states_a_claim(
            clause, parent
        ):
            return self._claim(clause, parent, above)
        if frame == "think":
            # "Pienso ir" is a plan, and "I am thinking of going" not yet one.
            settled = (
                parent.finite is parent.node
                and above.tense == "present"
                and clause.tree.grammar.think_means_plan
            )
            return replace(above.under("plan" if settled else "intention"), habitual=False)
        if frame == "say":
            return apart.under("obligation")
        if frame is None:
            ongoing = clause.gerund or (clause.node.rel == "csubj" and parent.tense == "past")
            return apart if ongoing else apart.under("possibility")
        if clause.finite and frame in _PRESUPPOSING and _mood(clause) != "Sub":
            return above.presupposed()
        stance = _framed(frame, parent, above)
        return replace(stance, negated=False) if clause.finite and frame != "cause" else stance

    def _claim(self, clause: Clause, parent: Clause, above: Stance) -> Stance:
        """The stance of what is said, thought, known or denied, by whose claim it is."""
        frame = clause.governing
        # In "the feeling is that", the feeling is the speaker's.
        unowned = any(noun.rel == "nsubj" for noun in parent.frame_nouns)
        holders = (self._speaker,) if unowned else self._subjects(parent)
        stance = above.presupposed()
        if frame == "hearsay" or (frame in ("say", "deny") and (parent.passive or not holders)):
            return stance.claimed_by(None)
        if frame in ("say", "think", "deny") and holders and self._speaker not in holders:
            held = replace(
                above, negated=frame == "deny" or (frame == "think" and above.negated), habitual=False
            )
            return held.claimed_by(holders[0])
        if frame == "deny":
            return replace(stance, negated=not above.negated)
        if frame == "think":
            about_own_life = holders and self._speaker in self._subjects(clause)
            hedge = about_own_life and above.tense == "present" and not (above.negated or above.modality)
            if hedge and clause.tense == "past":
                return stance
            return replace(stance.under(above.modality or "belief"), negated=above.negated)
        if frame == "say" and above.negated and not parent.node.kids("obj", "iobj", "obl"):
            return stance.under("possibility")
        unsure = above.negated and (frame != "know" or "question_word" in clause.cues) and frame != "say"
        return stance.under("possibility") if unsure or (frame is None and _mood(clause) == "Sub") else stance


def _states_a_claim(clause: Clause, parent: Clause) -> bool:
    """Whether a complement claims something: "says he is ill" does, and "told me to go" does not."""
    if clause.finite:
        telling = clause.governing == "say" and parent.among(clause.tree.grammar.talking)
        return not (
            telling and _mood(clause) == "Sub" and not clause.perfect and "negation" not in parent.cues
        )
    if clause.governing in ("say", "think", "deny"):
        return clause.perfect or clause.copular or clause.among(clause.tree.grammar.stative)
    return clause.governing == "know" and (clause.perfect or clause.gerund or parent.copular)


def _adverbial(clause: Clause, above: Stance) -> Stance:
    stance = above.presupposed()
    if "concession" in clause.marks:
        return stance
    if "comparison" in clause.marks and ("condition" in clause.marks or _mood(clause) == "Sub"):
        return stance.under("possibility")
    if "condition" in clause.marks:
        return stance.under("condition")
    if "without" in clause.marks:
        return replace(above, negated=True)
    in_time = clause.marks & {"simultaneous", "sequence"}
    if not clause.finite:
        if clause.gerund or in_time:
            return replace(above, negated=False)
        done = clause.perfect or clause.node.feat("VerbForm") == "Part"
        return stance if done else stance.under("intention")
    if in_time and above.modality and clause.tense != "past":
        return stance.under("condition")
    if _mood(clause) == "Sub" and not (in_time and above.tense == "past"):
        return stance.under("possibility")
    return replace(stance, habitual=above.habitual and bool(in_time))


def _framed(frame: Frame, carrier: Clause, stance: Stance) -> Stance:
    """What a verb or auxiliary of that frame, standing in `carrier`, makes of its complement."""
    finite = carrier.finite
    imperfect = bool(finite and finite.feat("Tense") == "Imp")
    completed = stance.tense == "past" and not imperfect
    match frame:
        case "stop":
            return replace(stance, negated=not stance.negated, tense="present" if completed else stance.tense)
        case "fail":
            return replace(stance, negated=not stance.negated)
        case "habit":
            return replace(stance, habitual=True)
        case "like" if _mood(carrier) == "Cnd" or "would" in carrier.operators:
            return replace(stance, modality="wish")
        case "like":
            return replace(stance, negated=False, habitual=True)
        case "must":
            return stance if completed else stance.under("obligation")
        case "would":
            return stance.under("condition")
        case "going" if not is_future(carrier):
            return stance
        case "plan" | "going" if stance.tense == "past":
            return replace(stance.under("intention"), habitual=False)
        case "plan" | "going" | "will" | "decide":
            return replace(stance.under("plan"), tense="future" if stance.tense != "past" else "past")
        case "wish" if stance.modality == "condition":
            return replace(stance, modality="wish")
    return stance.under(_MODALITY_OF[frame]) if frame in _MODALITY_OF else stance


def is_future(going: Clause) -> bool:
    """Whether a verb of going marks the future ("am going to see") and not motion ("went to see")."""
    if going.tree.grammar.progressive_going_to:
        return going.gerund or going.node.form.startswith("gon")
    imperfect = bool(going.finite and going.finite.feat("Tense") == "Imp")
    return bool(going.finite) and (going.tense == "present" or imperfect) and "habit" not in going.cues


def _with_own_words(clause: Clause, stance: Stance) -> Stance:
    """Apply the clause's own tense, negation, auxiliaries, mood and adverbs to the inherited stance."""
    stance = replace(
        stance,
        tense=clause.tense or stance.tense,
        negated=stance.negated or is_negated(clause),
        habitual=stance.habitual or "habit" in clause.cues or _is_imperfect_habit(clause),
    )
    for frame in clause.operators:
        stance = _with_operator(frame, clause, stance)
    if _mood(clause) == "Cnd" or _has_condition(clause, stance):
        stance = stance.under("condition")
    adverbs = {cue for word in clause.words if word.head is clause.node for cue in word.cues}
    if "wish" in adverbs:
        stance = stance.under("wish")
    elif "condition" in clause.marks and "concession" not in clause.marks:
        stance = stance.under("condition")
    elif "possibility" in adverbs or _nearly(clause, stance):
        stance = stance.under("possibility")
    elif (
        clause.link == "main"
        and _mood(clause) == "Sub"
        and (clause.node.kids("mark") or clause.tense == "past")
    ):
        stance = stance.under("wish")
    if stance.tense == "future" and clause.perfect:
        stance = replace(stance.under("possibility"), tense="past")  # "Si sarà sposata" is a guess.
    elif stance.tense == "future":
        stance = stance.under("plan")
    return stance.claimed_by(None) if "hearsay" in clause.cues else stance


def _with_operator(frame: Frame, clause: Clause, stance: Stance) -> Stance:
    unconditional = not (_has_condition(clause, stance) or clause.perfect)
    if frame == "would" and unconditional and stance.habitual:
        return replace(stance, tense="past")
    if frame == "could":
        return (
            replace(stance, tense="past") if stance.negated and unconditional else stance.under("possibility")
        )
    return _framed(frame, clause, stance)


def _has_condition(clause: Clause, stance: Stance) -> bool:
    # In "I know if it's there I'll drink it", parsers hang the "if" on the knowing.
    parent = clause.parent if clause.operators else None
    just_before = [
        other
        for other in (parent.children if parent else [])
        if parent and parent.node.index < other.node.index < clause.node.index
    ]
    conditions = [child for child in clause.children if child.link == "adverbial"] + just_before[-1:]
    above = (
        [parent] if parent and clause.link in ("main", "complement") and not clause.node.kids("mark") else []
    )
    return (stance.tense != "past" or bool(clause.operators)) and any(
        other.marks & {"condition", "concession", "comparison"} == {"condition"}
        for other in conditions + above
    )


def _nearly(clause: Clause, stance: Stance) -> bool:
    """Whether it only almost happened: "I nearly fell", but not "I'm nearly always tired"."""
    nearly = any("almost" in word.cues and word.head is clause.node for word in clause.words)
    return nearly and not (clause.copular or stance.habitual or stance.negated)


def _is_imperfect_habit(clause: Clause) -> bool:
    imperfect = clause.finite is clause.node and clause.node.feat("Tense") == "Imp"
    return imperfect and clause.link != "adverbial" and not clause.among(clause.tree.grammar.stative)


def _mood(clause: Clause) -> str | None:
    return clause.finite.feat("Mood") if clause.finite else None
