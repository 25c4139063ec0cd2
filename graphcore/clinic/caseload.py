"""Who may see which patient, and the log of who did."""

from datetime import UTC, datetime
from operator import attrgetter

from msgspec.structs import replace

from graphcore.clinic.translations import Problem
from graphcore.model.clinic import ERASED, Account, Assignment, LinkMaker, LogAction, LogEntry, digest_of
from graphcore.store.interface import ClinicStore


class Caseloads:
    """Assigns patients to accounts, tracks who made each chat link, and writes the access log."""

    def __init__(self, store: ClinicStore) -> None:
        self._store = store

    def assign(self, account: Account, patient_id: str) -> None:
        self._store.put_record(Assignment(_assignment_id(account, patient_id), account.id, patient_id))

    def unassign(self, account: Account, patient_id: str) -> bool:
        """Take the patient off the account, and return whether that ended a chat link.

        The links that the account made are ended, because its owner may have kept a copy.
        """
        self._store.remove_record(Assignment, _assignment_id(account, patient_id))
        makers = self._store.records(LinkMaker, patient_id)
        made = [one for one in makers if one.account_id == account.id and self._store.find_link(one.id)]
        for maker in made:
            self._store.remove_link(maker.id)
            self._store.put_record(replace(maker, account_id=None))
        return bool(made)

    def note_link(self, account: Account, patient_id: str, token: str) -> None:
        """Record who made the link, so that it ends when they are no longer assigned to the patient."""
        for maker in self._store.records(LinkMaker, patient_id):
            if maker.account_id is None:
                self._store.remove_record(LinkMaker, maker.id)
        self._store.put_record(LinkMaker(digest_of(token), patient_id, account.id, datetime.now(UTC)))
        # Another replica may have unassigned them, or erased the patient, since they were admitted.
        if not self.is_assigned(account, patient_id):
            self._store.remove_link(digest_of(token))
            self._store.remove_record(LinkMaker, digest_of(token))
            raise Problem("not_assigned", 403)

    def revoke_links(self, patient_id: str) -> None:
        self._store.remove_links(patient_id)
        for maker in self._store.records(LinkMaker, patient_id):
            self._store.remove_record(LinkMaker, maker.id)

    def links(self, patient_id: str) -> list[tuple[datetime, Account | None]]:
        """Each working link's time, latest first, with the account that made it if that is known."""
        makers = {one.id: one.account_id or "" for one in self._store.records(LinkMaker, patient_id)}
        links = sorted(self._store.links(patient_id), key=attrgetter("made_at"), reverse=True)
        return [(one.made_at, self._store.find_record(Account, makers.get(one.digest, ""))) for one in links]

    def needing_links(self) -> set[str]:
        """The patients whose link has ended with its maker's access, and who have not been given another."""
        return {one.patient_id for one in self._store.records(LinkMaker) if one.account_id is None}

    def patients_of(self, account: Account) -> list[str]:
        assignments = self._store.records(Assignment)
        return sorted(one.patient_id for one in assignments if one.account_id == account.id)

    def teams(self) -> dict[str, list[str]]:
        """The ids of each patient's accounts; none for a patient whom nobody looks after."""
        teams: dict[str, list[str]] = {patient_id: [] for patient_id in self._store.patient_ids()}
        for assignment in self._store.records(Assignment):
            teams.setdefault(assignment.patient_id, []).append(assignment.account_id)
        return teams

    def is_assigned(self, account: Account, patient_id: str) -> bool:
        return self._store.find_record(Assignment, _assignment_id(account, patient_id)) is not None

    def admit(self, account: Account, patient_id: str, action: LogAction, what: str) -> None:
        """Log the access, or log and refuse it. The refusal does not tell whether the patient exists."""
        is_assigned = self.is_assigned(account, patient_id)
        self.log_request(account, action if is_assigned else "refused", what, patient_id)
        if not is_assigned:
            raise Problem("not_assigned", 403)

    def log_request(self, account: Account, action: LogAction, what: str, patient_id: str | None) -> None:
        """Log a request that names a patient, who may not exist or may have just been erased.

        Neither an erasure nor an old bookmark may write an erased patient's id back into the store.
        """
        if patient_id and not (self._store.has_patient(patient_id) or self.is_assigned(account, patient_id)):
            patient_id = None if action == "refused" else ERASED
        self.log(account, action, what, patient_id)

    def log(self, account: Account, action: LogAction, what: str, patient_id: str | None = None) -> None:
        self._store.add_log_entry(LogEntry(datetime.now(UTC), account.name, action, what, patient_id))

    def log_link(self, patient_id: str) -> None:
        """Log that the holder of the patient's link has opened the chat."""
        self._store.add_log_entry(LogEntry(datetime.now(UTC), "", "read", "chat", patient_id))


def _assignment_id(account: Account, patient_id: str) -> str:
    # No account's id holds a line break.
    return f"{account.id}\n{patient_id}"
