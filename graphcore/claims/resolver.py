"""The one function that says what is true: `resolve` turns claims into what held when, and into conflicts.

It takes one person's claims about one field, in the order said. docs/claims.md gives its rules in words.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from itertools import count, takewhile
from typing import Literal, NamedTuple

from graphcore.model.claims import Claim, Field, born_after, can_be_one_birth
from graphcore.model.time import When

ONE_AT_A_TIME: tuple[Field, ...] = ("born", "name", "lives_in", "partner", "occupation")
"""A second value in these fields replaces the first, unless the words say that it is added."""
LIFELONG: tuple[Field, ...] = ("born", "name", "died")
"""These do not change, so a second value is a correction or a conflict."""
LONG_AGO = timedelta(days=366)
"""An ending that lies further back says nothing of what has been told to hold since."""
SESSION_REACH = timedelta(days=7)
"""What a session has spoken of is looked for no further back than this."""

Reason = Literal["values", "amounts", "denied", "which"]
"""Two values or two amounts that cannot both hold; a thing both told and denied; "it", with two meanings."""


class Heard(NamedTuple):
    """A claim, with what the rest of the graph knows of it."""

    claim: Claim
    day: date
    """When it was said."""
    session: str
    when: When | None = None
    """The time that its clause gives."""
    confirmed_at: datetime | None = None
    """When a clinician confirmed or added it."""

    @property
    def told_day(self) -> date | None:
        """The first day of its time, unless that is still to come."""
        first = self.when.days[0] if self.when and self.when.days else None
        return first if first and first <= self.day else None


@dataclass(eq=False)
class Holding:
    """One value with one amount, and the time in which it held."""

    heard: list[Heard]
    """The claims behind it, in order."""
    state: Literal["current", "past", "denied", "corrected"]
    """A `corrected` one was a slip, and never held."""
    keys: frozenset[str]
    named_by: Claim
    """The claim that gives its value."""
    measured_by: Claim | None = None
    """The claim that gives its amount."""
    amount: str = ""
    frequency: str = ""
    born: When | None = None
    since: date | None = None
    """None if it already held when it was first told."""
    until: date | None = None
    replaces: "Holding | None" = None
    is_disputed: bool = False
    ended_by: Claim | None = None
    """The claim that ended, replaced or corrected it."""
    resumed_by: Claim | None = None
    """If it is past or denied: the first claim that it holds after all, or again."""

    @property
    def text(self) -> str:
        """The value with its amount: "sertraline 100 mg", "ten cigarettes a day"."""
        value, measured = self.named_by.value, self.measured_by
        if measured and measured.phrase and measured.keys and measured.field != "medication":
            parts = [measured.phrase, self.frequency]
        else:
            parts = [self.amount] if value and value.lower() in self.amount.lower() else [value, self.amount]
            parts.append(self.frequency)
        return " ".join(part for at, part in enumerate(parts) if part and part not in " ".join(parts[:at]))

    @property
    def is_entered(self) -> bool:
        """Whether a clinician's own claim is among those behind it."""
        return any(not one.claim.turn_id for one in self.heard)

    @property
    def history(self) -> list["Holding"]:
        """What it replaced, the latest first."""
        earlier, one = [], self.replaces
        while one:
            earlier += [one] * (one.state != "corrected")
            one = one.replaces
        return earlier

    def overtaking(self, claim: Claim) -> Claim | None:
        """The later claim by which one of those behind this holding is no longer so."""
        later = {"now": self.ended_by, "past": None}.get(claim.state, self.resumed_by)
        return None if later and later.id == claim.id else later

    def held_on(self, day: date) -> bool:
        """Whether it is known to have held then."""
        told = (one.day for one in self.heard if one.claim.state == "now")
        first = self.since or next(told, None)
        is_open = self.state == "current" or (self.state == "past" and day < (self.until or date.min))
        return first is not None and first <= day and is_open


class Conflict(NamedTuple):
    reason: Reason
    earlier: list[Claim]
    later: Claim


@dataclass
class Resolution:
    holdings: list[Holding] = field(default_factory=list)
    """In the order in which they were first told."""
    conflicts: list[Conflict] = field(default_factory=list)

    @property
    def current(self) -> list[Holding]:
        return [one for one in self.holdings if one.state == "current"]


def resolve(claims: Iterable[Heard]) -> Resolution:
    ledger = Ledger()
    for heard in claims:
        ledger.add(heard)
    return ledger


@dataclass
class Ledger(Resolution):
    """A resolution that takes in one claim after another."""

    _open: dict[Holding, int] = field(default_factory=dict)
    """The current ones, the last mentioned last, each with a number that rises in that order."""
    _by_key: dict[str, set[Holding]] = field(default_factory=lambda: defaultdict(set))
    _places: dict[Holding, int] = field(default_factory=dict)
    """In `holdings`."""
    _mentions: Iterator[int] = field(default_factory=count)
    _latest: Claim | None = None

    def add(self, heard: Heard) -> None:
        claim = self._latest = heard.claim
        if not claim.turn_id:
            self._add_entered(heard)
        elif claim.field == "died":
            self._add_death(heard)
        elif claim.born:
            self._add_birth(heard)
        elif claim.state == "now" or claim.field in LIFELONG:
            self._add_present(heard)
        elif claim.state == "past":
            self._add_past(heard)
        else:
            self._add_ending(heard)

    def _add_entered(self, heard: Heard) -> None:
        """A clinician's claim stands as typed. It takes over what agrees with it, and ends what does not."""
        claim, until = heard.claim, heard.when.last if heard.when else None
        rivals = [one for one in self._open if _is_rival(one, claim)]
        if claim.state == "past":
            rivals = [one for one in rivals if one.heard[-1].day <= (until or date.max)]
        agreeing = [one for one in rivals if _agrees(one, claim)]
        if agreeing and agreeing[-1].amount and not claim.amount and claim.state == "now":
            self._extend(agreeing[-1], heard)  # The patient's dose still holds.
            agreeing[-1].since = heard.told_day or agreeing[-1].since
            return
        if claim.state == "past":
            new = self._begin(heard, "past")
            new.until, new.ended_by = until, claim
        else:
            new = self._begin(heard, "denied" if claim.state == "never" else "current")
            new.born = claim.born
        for old in rivals:
            if old in agreeing:
                new.heard[:0], new.since, new.replaces = old.heard, new.since or old.since, old.replaces
                self._close(old, "corrected")
            elif claim.field in LIFELONG:
                self._close(old, "corrected")
            else:
                self._close(old, "past", heard.told_day or heard.day)
                new.replaces = old
        if claim.field == "died":
            self.conflicts.clear()
            for one in self.holdings:
                one.is_disputed = False

    def _add_death(self, heard: Heard) -> None:
        """A death stands until it is denied outright. Either way the two claims go to review."""
        is_dead, last = heard.claim.state != "never", next(reversed(self.holdings), None)
        if last and (last.state == "current") == is_dead:
            last.heard.append(heard)
            last.since = last.since or heard.told_day
        elif last and last.state == "current" and not _corrects(heard, last):
            self._dispute("denied", [last], heard)
        else:
            if last and last.state == "current":
                self._dispute("denied", [last], heard)
                self._close(last, "corrected")
            self._begin(heard, "current" if is_dead else "denied")

    def _add_birth(self, heard: Heard) -> None:
        claim = heard.claim
        known = next((one for one in self._open if one.born), None)
        if not (known and known.born and claim.born):
            self._begin(heard).born = claim.born
        elif can_be_one_birth(known.born, claim.born) and (claim.change != "fix" or known.is_entered):
            known.heard.append(heard)
            is_better = (
                born_after(known.born, claim) != known.born or known.named_by.field == claim.field == "age"
            )
            if is_better and not known.is_entered:
                known.born, known.named_by = born_after(known.born, claim), claim
        elif _corrects(heard, known):
            self._close(known, "corrected")
            self._begin(heard, replaces=known).born = claim.born
        else:
            self._dispute("values", [known], heard)

    def _add_present(self, heard: Heard) -> None:
        claim = heard.claim
        same = self._meant(heard)
        if len(same) > 1 and not claim.keys:
            if claim.amount and claim.field == "medication":
                self._dispute("which", same, heard)
        elif same and not _is_another(claim):
            self._repeat(same[-1], heard)
        elif claim.value:
            self._add_new(heard)

    def _add_new(self, heard: Heard) -> None:
        claim = heard.claim
        known = self._open if claim.field in ONE_AT_A_TIME and claim.change != "also" else ()
        others = [one for one in known if one.heard[-1].claim.turn_id != claim.turn_id and not one.born]
        # A town and a kind of home, or a trade and an employer, can both be true.
        rivals = [one for one in others if one.named_by.is_name == claim.is_name]
        earlier = [one for one in others if one.heard[-1].session != heard.session]
        replaced = None
        if claim.change == "fix" and rivals:
            self._close(replaced := rivals[-1], "corrected")
        elif claim.change == "new" and claim.field not in LIFELONG:
            for replaced in (one for one in others if one in rivals or one in earlier):
                self._close(replaced, "past", heard.told_day or heard.day)
        new = self._begin(heard, replaces=replaced or self._last_ended(heard))
        if not replaced and (rivals := [one for one in rivals if one in earlier]):
            self._weigh("values", rivals, new)

    def _repeat(self, held: Holding, heard: Heard) -> None:
        """Take in a claim about something that holds already. It may give another amount."""
        claim, last = heard.claim, held.heard[-1]
        if not _is_other_amount(held, claim):
            self._extend(held, heard)
            return
        is_later = last.session != heard.session or claim.change == "new"
        if not (is_later or claim.change == "fix" or claim.field == "medication") or claim.change == "also":
            held.heard.append(heard)  # "Ten a day", and then "twenty at weekends".
            return
        new = replace(held, heard=[], measured_by=None, amount="", since=None, is_disputed=False)
        self._keep(new)
        self._extend(new, heard, unit=_unit(held))
        if claim.change == "fix":
            self._close(held, "corrected")
            new.replaces, new.since = held, held.since
        elif is_later:
            new.replaces, new.since = held, heard.told_day or heard.day
            # A dose that is told anew settles any dispute about the one before.
            for old in [one for one in self._open if one is not new and one.named_by is held.named_by]:
                self._close(old, "past", new.since)
        else:
            self._weigh("amounts", [held], new)

    def _add_past(self, heard: Heard) -> None:
        claim = heard.claim
        same = [one for one in self._same(claim) if one.state in ("current", "past")]
        if alike := [one for one in same if not _is_other_amount(one, claim) and one.state == "past"]:
            alike[-1].heard.append(heard)
        elif claim.keys and same and not claim.amount:
            same[-1].heard.append(heard)
        elif claim.amount and len(meant := self._meant(heard)) == 1:
            if _is_other_amount(meant[0], claim):
                # "I was on 50 before."
                old = replace(
                    meant[0], heard=[], state="past", measured_by=None, amount="", since=heard.told_day
                )
                old.until, meant[0].replaces = meant[0].since, old
                old.since = old.since if (old.since or date.min) <= (old.until or date.max) else None
                self._keep(old)
                self._extend(old, heard, unit=_unit(meant[0]))
        elif claim.value:
            self._begin(heard, "past")

    def _add_ending(self, heard: Heard) -> None:
        """Take in a claim that something has stopped, or is denied."""
        claim, day = heard.claim, heard.told_day or heard.day
        # "I don't touch spirits" does not end all drinking.
        ended = [
            one for one in self._meant(heard) if claim.field in ONE_AT_A_TIME or one.keys >= {*claim.keys}
        ]
        is_old = heard.day - day > LONG_AGO
        if not claim.keys and (is_old or (len(ended) > 1 and claim.field not in ONE_AT_A_TIME)):
            if claim.field == "medication" and not is_old:
                self._dispute("which", ended, heard)
            return
        for held in ended:
            last = held.heard[-1]
            if is_old and day < last.day:
                held.heard.append(heard)  # "I smoke ten a day. I did stop in 2010."
            elif claim.state == "never" and last.session == heard.session and claim.change != "fix":
                self._dispute("denied", [held], heard)
            else:
                held.heard.append(heard)
                self._close(held, "corrected" if claim.change == "fix" else "past", day)
        if not ended and claim.value:
            self._note_absence(heard)

    def _note_absence(self, heard: Heard) -> None:
        """Record the end or the denial of something that was not known to hold."""
        state: Literal["denied", "past"] = "denied" if heard.claim.state == "never" else "past"
        if told := [one for one in self._same(heard.claim) if one.state == state]:
            held = told[-1]
            held.heard.append(heard)
        else:
            held = self._begin(heard, state)
            held.since = None
        if state == "past" and not held.until and (held.since or date.min) <= (heard.told_day or date.min):
            held.until = heard.told_day

    def _meant(self, heard: Heard) -> list[Holding]:
        """The current holdings that a claim may be about, the last mentioned last."""
        claim = heard.claim
        lately = takewhile(lambda one: one.heard[-1].day >= heard.day - SESSION_REACH, reversed(self._open))
        in_session = [one for one in lately if one.heard[-1].session == heard.session][::-1]
        if not claim.keys:
            # "It" means the one thing that holds, or else the one that this session has spoken of.
            return [one for one in in_session or self._open if not one.born]
        same = sorted(filter(self._open.__contains__, self._same(claim)), key=self._open.__getitem__)
        if claim.state != "now":
            return same
        exact = [one for one in same if one.keys == {*claim.keys}]
        return exact or same or [one for one in in_session if not one.keys]

    def _same(self, claim: Claim) -> list[Holding]:
        """The holdings of the thing that a claim names, in the order in which they were first told."""
        sharing = set[Holding]().union(*(self._by_key[key] for key in claim.keys))
        return sorted((one for one in sharing if _is_same(one, claim)), key=self._places.__getitem__)

    def _last_ended(self, heard: Heard) -> Holding | None:
        """What a new holding follows: the same thing, taken up again, or the last home or job."""
        is_single = heard.claim.field in ONE_AT_A_TIME and not self._open
        before = reversed(self.holdings if is_single else self._same(heard.claim))
        return next((one for one in before if one.state == "past" and one.until), None)

    def _begin(
        self,
        heard: Heard,
        state: Literal["current", "past", "denied"] = "current",
        replaces: Holding | None = None,
    ) -> Holding:
        since = heard.told_day or (heard.day if replaces and replaces.state == "past" else None)
        new = Holding([], state, frozenset(), heard.claim, since=since, replaces=replaces)
        for old in self._same(heard.claim) if state == "current" else ():
            if old.state != "current" and not old.resumed_by:
                old.resumed_by = heard.claim
        self._keep(new)
        self._extend(new, heard)
        return new

    def _keep(self, new: Holding) -> None:
        self._places[new] = len(self.holdings)
        self.holdings.append(new)
        if new.state == "current":
            self._open[new] = next(self._mentions)

    def _extend(self, held: Holding, heard: Heard, unit: str = "") -> None:
        """Add what a claim tells to a holding. A bare number takes the `unit` of the amount before."""
        claim = heard.claim
        held.heard.append(heard)
        if claim.keys and held.keys < {*claim.keys} and (held.named_by.turn_id or not held.keys):
            held.keys, held.named_by = frozenset(claim.keys), claim
        if claim.amount and (not held.amount or len(held.amount.split()) == 1):
            is_bare = len(claim.amount.split()) == 1 and not _letters_after_figures(claim.amount)
            held.measured_by, held.amount = claim, f"{claim.amount} {unit * is_bare}".rstrip()
        elif claim.frequency and not held.amount:
            held.measured_by = claim
        held.frequency = claim.frequency or held.frequency
        for key in held.keys:
            self._by_key[key].add(held)
        if held in self._open:
            del self._open[held]
            self._open[held] = next(self._mentions)

    def _close(self, held: Holding, state: Literal["past", "corrected"], until: date | None = None) -> None:
        held.state, held.until = state, until and max(until, held.since or until)
        held.ended_by = self._latest
        del self._open[held]
        if held.is_disputed and held.named_by.field != "died":
            told = {one.claim.id for one in held.heard}
            self.conflicts = [
                one for one in self.conflicts if told.isdisjoint(c.id for c in (one.later, *one.earlier))
            ]
            disputed = {claim.id for one in self.conflicts for claim in (one.later, *one.earlier)}
            for one in (held, *self._open):
                one.is_disputed = any(told.claim.id in disputed for told in one.heard)

    def _weigh(self, reason: Reason, rivals: Sequence[Holding], new: Holding) -> None:
        """Both sides of a conflict stay current, until a clinician confirms one of them."""
        heard = new.heard[-1]
        vouched = [one for one in rivals if _is_vouched_for(one, heard)]
        if heard.confirmed_at:
            for one in rivals:
                if one not in vouched:
                    self._close(one, "past", heard.told_day or heard.day)
                    new.replaces, new.since = one, one.until
        elif vouched:
            self._close(new, "corrected")
            new.ended_by = vouched[-1].named_by
        else:
            self._dispute(reason, rivals, heard)
            new.is_disputed = True

    def _dispute(self, reason: Reason, held: Sequence[Holding], heard: Heard) -> None:
        if heard.confirmed_at and reason == "denied":
            if held[0].named_by.field != "died":
                self._close(held[0], "past", heard.day)
        elif not any(_is_vouched_for(one, heard) for one in held):
            told = [(one.measured_by if reason == "amounts" else None) or one.named_by for one in held]
            self.conflicts.append(Conflict(reason, told, heard.claim))
            for one in held:
                one.is_disputed = True


def _is_another(claim: Claim) -> bool:
    """Whether it is a vague "new job", and so not the job that was known."""
    return claim.field in ONE_AT_A_TIME and claim.change == "new" and bool(claim.value and not claim.keys)


def _is_vouched_for(held: Holding, against: Heard) -> bool:
    """Whether a clinician confirmed it when the other claim had been made already."""
    return any(one.confirmed_at and one.confirmed_at >= against.claim.said_at for one in held.heard)


def _corrects(heard: Heard, held: Holding) -> bool:
    """Whether a claim displaces a birth or a death. No words displace one that a clinician entered."""
    is_slip = heard.claim.change == "fix" and not _is_vouched_for(held, heard)
    return not held.is_entered and (is_slip or heard.confirmed_at is not None)


def _is_rival(held: Holding, entered: Claim) -> bool:
    """Whether a clinician's claim speaks of what is held. "Pain" does not speak of "back pain"."""
    if entered.field in ("born", "died"):
        return entered.field == "died" or held.born is not None
    is_single = entered.field in ONE_AT_A_TIME and entered.state == "now"
    return is_single or (bool(held.keys) and held.keys <= {*entered.keys})


def _agrees(held: Holding, entered: Claim) -> bool:
    if held.born and entered.born:
        return can_be_one_birth(held.born, entered.born)
    if entered.field == "died":
        return entered.state != "never"
    return _is_same(held, entered) and not _is_other_amount(held, entered)


def _is_same(held: Holding, claim: Claim) -> bool:
    """Whether both name one thing, perhaps in more words: "pain" and "back pain"."""
    shared = held.keys.intersection(claim.keys)
    if claim.field in ONE_AT_A_TIME and claim.state != "now":
        return bool(shared)
    return bool(shared) and len(shared) == min(len(held.keys), len(claim.keys))


def _is_other_amount(held: Holding, claim: Claim) -> bool:
    if not (held.measured_by and held.amount and claim.amount):
        return False
    if None in (held.measured_by.number, claim.number):
        return held.amount.lower() != claim.amount.lower()
    return held.measured_by.number != claim.number


def _unit(held: Holding) -> str:
    """The unit of a dose: the "mg" of "50 mg" or "50mg"."""
    words = held.amount.split()
    is_dose = held.named_by.field == "medication" and 0 < len(words) <= 2
    return (words[1] if len(words) == 2 else _letters_after_figures(words[0])) if is_dose else ""


def _letters_after_figures(word: str) -> str:
    return word.lstrip("0123456789.,") if word[0].isdigit() else ""
