"""Who may see which patient, and the log of who did."""

from datetime import UTC, datetime

from graphcore.clinic.words import Problem
from graphcore.model.clinic import Account, Assignment, Deed, LogEntry
from graphcore.store.interface import ClinicStore


class Caseloads:
    def __init__(self, store: ClinicStore) -> None:
        self._store = store

    def assign(self, account: Account, patient_id: str) -> None:
        self._store.put_record(Assignment(_assignment_id(account, patient_id), account.id, patient_id))

    def unassign(self, account: Account, patient_id: str) -> None:
        self._store.remove_record(Assignment, _assignment_id(account, patient_id))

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

    def admit(self, account: Account, patient_id: str, deed: Deed, what: str) -> None:
        """Log the access, or log and refuse it. The refusal does not tell whether the patient exists."""
        if self.is_assigned(account, patient_id):
            self.log(account, deed, what, patient_id)
            return
        # An old bookmark must not write an erased patient's id back into the store.
        self.log(account, "refused", what, patient_id if patient_id in self._store.patient_ids() else None)
        raise Problem("not_assigned", 403)

    def log(self, account: Account, deed: Deed, what: str, patient_id: str | None = None) -> None:
        self._store.add_log_entry(LogEntry(datetime.now(UTC), account.name, deed, what, patient_id))

    def log_link(self, patient_id: str) -> None:
        """Whoever holds the patient's link has read their chat."""
        self._store.add_log_entry(LogEntry(datetime.now(UTC), "", "read", "chat", patient_id))


def _assignment_id(account: Account, patient_id: str) -> str:
    # No account's id holds a line break.
    return f"{account.id}\n{patient_id}"
