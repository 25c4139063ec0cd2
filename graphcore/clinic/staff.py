"""Staff accounts, their passwords, and their keys: sessions, tokens and invitations."""

import secrets
from datetime import UTC, datetime, timedelta
from functools import cache
from operator import attrgetter

from argon2 import PasswordHasher
from argon2.exceptions import VerificationError
from msgspec.structs import replace

from graphcore.clinic.caseload import Caseloads
from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.translations import Problem
from graphcore.model.clinic import Account, Key, KeyKind, digest_of
from graphcore.model.parse import Language
from graphcore.model.validation import checked_name
from graphcore.store.interface import ClinicStore

_hasher = PasswordHasher()


def id_of(name: str) -> str:
    return " ".join(name.split()).casefold()


class Staff:
    def __init__(self, store: ClinicStore, settings: ClinicSettings) -> None:
        self._store = store
        self._settings = settings

    def accounts(self) -> list[Account]:
        return self._store.records(Account)

    def find(self, name: str) -> Account | None:
        return self._store.find_record(Account, id_of(name))

    def named(self, name: str) -> Account:
        if account := self.find(name):
            return account
        raise Problem("no_account", 404)

    def add(self, name: str, *, administrator: bool = False, reads_notes: bool = True) -> Account:
        """Create an account. It has no password until its invitation is accepted."""
        written = " ".join(checked_name("The name", name).split())
        account = Account(id_of(name), written, administrator=administrator, reads_notes=reads_notes)
        if not self._store.add_record(account):
            raise Problem("name_taken", 409)
        return account

    def remove(self, account: Account) -> list[str]:
        """Delete the account, and return the patients whose chat link ended with it.

        Removing an administrator also ends all invitations, because they may have kept a copy of any.
        """
        self._end_keys(account)
        for key in self._store.records(Key):
            if account.administrator and key.kind == "invitation":
                self._store.remove_record(Key, key.id)
        caseloads = Caseloads(self._store)
        cut_off = [one for one in caseloads.patients_of(account) if caseloads.unassign(account, one)]
        self._store.remove_record(Account, account.id)
        return cut_off

    def set_language(self, account: Account, language: Language) -> None:
        self._store.put_record(replace(self.named(account.name), language=language))

    def set_reads_notes(self, account: Account, *, reads_notes: bool) -> None:
        self._store.put_record(replace(self.named(account.name), reads_notes=reads_notes))

    def first_invitation(self) -> str | None:
        """The secret that makes the first account, while there is none."""
        return None if self.accounts() else self.invite(None)

    def invite(self, account: Account | None) -> str:
        """A secret that sets the account's password, once.

        The old password, sessions, tokens and earlier invitations end at once: someone else may hold them.
        """
        if account:
            self._with_hash(self.named(account.name), "")
        return self._new_key("invitation", account, timedelta(days=self._settings.invitation_days))

    def accept(self, invitation: str, name: str, password: str, language: Language) -> Account:
        """Use an invitation to set a password.

        The very first invitation creates an administrator's account.
        """
        key = self._live_key("invitation", invitation)
        if key is None or (key.account_id is None and self.accounts()):
            raise Problem("bad_invitation", 403)
        if key.account_id not in (None, id_of(name)):
            raise Problem("other_name")
        checked_name("The name", name)
        password_hash = self._hashed(password)
        if not self._use_up(key):
            raise Problem("bad_invitation", 403)
        account = self.named(name) if key.account_id else self.add(name, administrator=True)
        return self._with_hash(replace(account, language=language), password_hash)

    def set_password(self, account: Account, password: str) -> Account:
        password_hash = self._hashed(password)
        self._check_unchanged(account)
        return self._with_hash(account, password_hash)

    def verified(self, name: str, password: str) -> Account | None:
        """The account, if the password is right.

        An unknown name takes as long to check as a wrong password.
        """
        account = self.find(name)
        try:
            _hasher.verify((account and account.password_hash) or _hash_of_nobody(), password)
        except VerificationError:
            return None
        return account

    def open_session(self, account: Account) -> str:
        for key in self._store.records(Key):
            if _has_expired(key):
                self._store.remove_record(Key, key.id)
        return self._new_key("session", account, timedelta(hours=self._settings.session_hours))

    def close_session(self, secret: str) -> None:
        self._store.remove_record(Key, digest_of(secret))

    def create_token(self, account: Account, label: str) -> str:
        return self._new_key("token", account, None, checked_name("The token's name", label))

    def tokens(self, account: Account) -> list[Key]:
        return sorted(self._keys(account.id, "token"), key=attrgetter("made_at"))

    def revoke_token(self, account: Account, key_id: str) -> None:
        if any(key.id == key_id for key in self.tokens(account)):
            self._store.remove_record(Key, key_id)

    def holder(self, kind: KeyKind, secret: str) -> Account | None:
        """The account that a valid session or token belongs to."""
        key = self._live_key(kind, secret)
        return self._store.find_record(Account, key.account_id) if key and key.account_id else None

    def _use_up(self, invitation: Key) -> bool:
        """Remove the account's invitations, and return whether this caller may use the one that it has.

        Each replica prints its own first invitation. Only the caller that removes the last one makes the
        account.
        """
        alike = [key.id for key in self._keys(invitation.account_id, "invitation")]
        removed = [self._store.remove_record(Key, key_id) for key_id in alike]
        return invitation.id in alike and removed[-1]

    def _hashed(self, password: str) -> str:
        if len(password) < self._settings.shortest_password:
            raise Problem("short_password", length=self._settings.shortest_password)
        return _hasher.hash(password)

    def _with_hash(self, account: Account, password_hash: str) -> Account:
        """Store a new password hash, and end the sessions, tokens and invitations of the old password."""
        account = replace(account, password_hash=password_hash)
        self._store.put_record(account)
        self._end_keys(account)
        return account

    def _new_key(
        self, kind: KeyKind, account: Account | None, lasts: timedelta | None, label: str = ""
    ) -> str:
        secret, now = secrets.token_urlsafe(32), datetime.now(UTC)
        expires_at = None if lasts is None else now + lasts
        self._store.put_record(
            Key(digest_of(secret), kind, account.id if account else None, now, expires_at, label)
        )
        # A reset may have come between the check of the password and this key.
        if account and kind != "invitation":
            try:
                self._check_unchanged(account)
            except Problem:
                self._store.remove_record(Key, digest_of(secret))
                raise
        return secret

    def _check_unchanged(self, account: Account) -> None:
        stored = self._store.find_record(Account, account.id)
        if stored is None or stored.password_hash != account.password_hash:
            raise Problem("signed_out", 401)

    def _live_key(self, kind: KeyKind, secret: str) -> Key | None:
        key = self._store.find_record(Key, digest_of(secret))
        return key if key and key.kind == kind and not _has_expired(key) else None

    def _keys(self, account_id: str | None, kind: KeyKind | None) -> list[Key]:
        keys = self._store.records(Key)
        return [key for key in keys if key.account_id == account_id and kind in (None, key.kind)]

    def _end_keys(self, account: Account, kind: KeyKind | None = None) -> None:
        for key in self._keys(account.id, kind):
            self._store.remove_record(Key, key.id)


def _has_expired(key: Key) -> bool:
    return key.expires_at is not None and key.expires_at <= datetime.now(UTC)


@cache
def _hash_of_nobody() -> str:
    return _hasher.hash(secrets.token_hex())
