"""What a clause's grammar says of it: tense, habit, negation, the kind of modality, and whose claim it is.

The status of a fact is the tagger's judgement (see `facts.py`), which this only fills in: a hypothesis after
"afraid" is a fear. Clauses that are not tagged, such as a question or a candidate reply, have this alone.
"""

from collections.abc import Callable

from msgspec import Struct
from msgspec.structs import replace

from graphcore.extract.clauses import Clause
from graphcore.extract.grammar import Frame
from graphcore.extract.negation import is_negated
from graphcore.model.personal import Modality, Status, Tense

MODALITY_OF: dict[Frame | None, Modality] = {
    "wish": "wish",
    "fear": "fear",
    "dream": "dream",
    "wonder": "question",
    "think": "belief",
    "may": "possibility",
    "could": "possibility",
    "would": "condition",
    "must": "obligation",
    "should": "obligation",
    "direct": "obligation",
    "intend": "intention",
    "plan": "plan",
    "going": "plan",
    "will": "plan",
    "decide": "plan",
}
"""The modality that a word of each frame gives the clause that completes it."""
_CLAIMING: tuple[Frame, ...] = ("say", "think", "deny", "accuse", "hearsay")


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
        if status == "reported":
            return self.claimed_by(None)
        own = replace(self, reported=False, source_id=None)
        if status == "hypothetical":
            return own.under("intention" if self.modality == "plan" else "possibility")
        if status == "planned":
            return replace(own, negated=False, modality="plan", tense="future")
        tense = "present" if self.tense == "future" else self.tense
        return replace(own, negated=status == "negated", modality=None, tense=tense)

    def claimed_by(self, source_id: str | None) -> "Stance":
        return replace(self, reported=True, source_id=source_id or self.source_id)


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
        """The stance that the clause above passes down, as the clause's own words change it."""
        if clause not in self._known:
            stance = _with_own_words(clause, self._inherited(clause))
            source = self._attributed(clause)
            self._known[clause] = stance.claimed_by(*source) if source else stance
        return self._known[clause]

    def _inherited(self, clause: Clause) -> Stance:
        parent = clause.parent
        if parent is None:
            return Stance()
        above = self.of(parent)
        if clause.link == "complement":
            return self._completing(clause, parent, above)
        if clause.finite in (None, parent.finite) and clause.link in ("conjunct", "adverbial"):
            # It has no verb of its own to bear a tense: "didn't eat or SLEEP", "left without PAYING".
            neither = above.negated and any("disjunction" in word.cues for word in clause.node.kids("cc"))
            return replace(above, negated=neither or "without" in clause.marks)
        if clause.link == "conjunct" and parent.link == "complement":
            return replace(self._inherited(parent), negated=False)
        return Stance(above.tense)

    def _completing(self, clause: Clause, parent: Clause, above: Stance) -> Stance:
        frame = clause.governing
        if frame in _CLAIMING and (clause.finite or frame == "accuse"):
            is_nobodys = frame == "hearsay" or parent.passive or parent.among(clause.tree.grammar.impersonal)
            holders = () if is_nobodys else self._subjects(parent)
            claim = Stance(above.tense, negated=frame == "deny" or (frame == "think" and above.negated))
            # "Mi sa che" and "it feels like" give the speaker's own belief.
            if self._speaker not in holders and (holders or frame != "think"):
                return claim.claimed_by(next(iter(holders), None))
            return _framed(frame, parent, claim)
        if clause.finite:
            return _framed(frame, parent, replace(above, negated=False, habitual=False))
        if frame == "think":
            # "Pienso ir" is a plan, and "I am thinking of going" not yet one.
            frame = "plan" if clause.tree.grammar.think_means_plan and not parent.auxiliaries else "intend"
        return _framed("direct" if frame == "say" else frame, parent, above)


def _framed(frame: Frame | None, carrier: Clause, stance: Stance) -> Stance:
    """What a verb or auxiliary of that frame, standing in `carrier`, makes of its complement."""
    past = stance.tense == "past"
    match frame:
        case "stop":
            return replace(stance, negated=not stance.negated, tense="present")
        case "fail":
            return replace(stance, negated=not stance.negated)
        case "like" | "wish" if stance.modality == "condition":
            return replace(stance, modality="wish")
        case "like" | "habit":
            return replace(stance, habitual=True)
        case "must" if past:
            return stance
        case "could" if stance.negated:
            return replace(stance, tense="past")
        case "going" if not is_future(carrier):
            return stance
        case "plan" | "going" if past:
            return stance.under("intention")
        case "plan" | "going" | "will" | "decide":
            return replace(stance.under("plan"), tense="past" if past else "future")
    return stance.under(MODALITY_OF[frame]) if frame in MODALITY_OF else stance


def is_future(going: Clause) -> bool:
    """Whether a verb of going marks the future ("am going to see") and not motion ("went to see")."""
    if going.tree.grammar.progressive_going_to:
        return going.gerund or going.node.form.startswith("gon")
    return (going.tense == "present" or going.imperfect) and "habit" not in going.cues


def _with_own_words(clause: Clause, stance: Stance) -> Stance:
    """Apply the clause's own tense, negation, auxiliaries, mood and adverbs to the inherited stance."""
    was_usual = clause.imperfect and clause.finite is clause.node and clause.link != "adverbial"
    stance = replace(
        stance,
        tense=clause.tense or stance.tense,
        negated=stance.negated or is_negated(clause),
        habitual=stance.habitual
        or "habit" in clause.cues
        or (was_usual and not clause.among(clause.tree.grammar.stative)),
    )
    for frame in clause.operators:
        stance = _framed(frame, clause, stance)
    adverbs = {cue for word in clause.node.children for cue in word.cues}
    if "wish" in adverbs:
        stance = stance.under("wish")
    elif _is_conditional(clause):
        stance = stance.under("condition")
    elif adverbs & {"possibility", "almost"} and not clause.copular:
        stance = stance.under("possibility")
    if stance.tense == "future":
        # "Si sarà sposata" is a guess about the past.
        stance = stance.under("possibility" if clause.perfect else "plan")
    return stance.claimed_by(None) if "hearsay" in clause.cues else stance


def _is_conditional(clause: Clause) -> bool:
    """Whether it is in the conditional mood, or is either half of "if he drinks, I will scream"."""
    adverbials = [child for child in clause.children if child.link == "adverbial"]
    halves = [clause, *(adverbials if clause.tense != "past" else ())]
    return (clause.finite is not None and clause.finite.feat("Mood") == "Cnd") or any(
        "condition" in half.marks and "concession" not in half.marks for half in halves
    )
