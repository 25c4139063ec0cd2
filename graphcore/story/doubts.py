"""The review queue: merges that were too doubtful to make, and dates that may be wrong."""

from collections.abc import Sequence

from graphcore.model.story import Doubt, Event
from graphcore.story.account import Account
from graphcore.story.merging import conflicts_between
from graphcore.story.years import bounds

ALIKE = "These may be one event."
OTHER_DATE = "These sound like one event, but were given different dates."
PUBLIC_EVENT = "The date rests on a public event that the words may not mean."
VERSIONS = "The tellings give different dates."
BEFORE_BIRTH = "This is dated before the patient's birth."


def merge_doubt(
    ours: Event, theirs: Event, our_accounts: Sequence[Account], their_accounts: Sequence[Account]
) -> Doubt | None:
    """Other people or another status settle it. So does another date, but for what happens only once."""
    found = set(conflicts_between(our_accounts, their_accounts))
    milestones = {account.milestone for account in our_accounts} & {
        account.milestone for account in their_accounts
    }
    if found - {"date"} or (found and not any(milestones)):
        return None
    first, second = sorted((ours.id, theirs.id))
    return Doubt(f"doubt:{first}+{second}", "merge", (ours.id, theirs.id), OTHER_DATE if found else ALIKE)


def date_doubt(event: Event, account: Account, born: float | None) -> Doubt | None:
    if not event.when or event.when.source == "corrected":
        return None
    own = any(entity.kind == "self" for entity in account.subjects)
    if event.when.doubtful:
        reason = PUBLIC_EVENT
    elif event.other_times:
        reason = VERSIONS
    elif own and born and bounds(event.when)[1] < born - 1:
        reason = BEFORE_BIRTH
    else:
        return None
    return Doubt(f"doubt:{event.id}", "date", (event.id,), reason)
