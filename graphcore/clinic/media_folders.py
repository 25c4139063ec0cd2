"""Where a store's photos and videos are on disk, including those that versions 0.1 and 0.2 stored.

Those versions (store format 1) kept no record of the files. They put them in MEDIA_FOLDER/PATIENT/TURN/,
named by digests of the ids. The media folder depended on how the store was named, so one store's files may be
spread over several.
"""

import os
import re
import socket
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from urllib.parse import urlsplit

from msgspec.structs import replace
from platformdirs import user_data_path

from graphcore.clinic.settings import ClinicSettings
from graphcore.model.clinic import Attachment, FileDeletion, digest_of
from graphcore.model.truth import Turn
from graphcore.store.connect import store_file
from graphcore.store.interface import Store

BESIDE_THE_STORE = ""
"""How the store records `STORE.media`, so that the file and its folder can be moved or renamed together."""

BOLT_PORT = 7687
SCHEMES = ("bolt", "bolt+s", "bolt+ssc", "neo4j", "neo4j+s", "neo4j+ssc")
HOME_DATABASE = ("", "neo4j", "Neo4j", "NEO4J")

RANDOM_TURN_ID = re.compile(r"[0-9a-f]{32}")


def chosen_folder(settings: ClinicSettings) -> Path | None:
    """The media folder that the operator has named, if any."""
    chosen = os.environ.get("LIFEWEAVE_MEDIA") or settings.media_folder
    return Path(chosen).resolve() if chosen else None


def media_beside(file: Path) -> Path:
    return file.with_name(f"{file.name}.media")


def hashed_name(text: str) -> str:
    """The folder name that format 1 gave to a server, a patient or a turn."""
    return digest_of(text)[:32]


class MediaFolders:
    def __init__(self, location: str, chosen: Path | None = None) -> None:
        self._location = location
        named = store_file(location)
        self._link = named.absolute() if named else None
        self._file = named.resolve() if named else None
        self._default = media_beside(self._file) if self._file else user_data_path("lifeweave") / "media"
        self.current = chosen or self._default
        """Where new files go."""

    def recorded_as(self, folder: Path) -> str:
        """How the store names a folder. One near a SQLite file is relative to it, to be copied with it."""
        if self._file is None or not folder.is_relative_to(self._file.parent):
            return str(folder)
        return BESIDE_THE_STORE if folder == self._default else str(folder.relative_to(self._file.parent))

    def path_of(self, recorded: str) -> Path:
        if recorded == BESIDE_THE_STORE:
            return self._default
        return self._file.parent / recorded if self._file else Path(recorded)

    def to_search(self, recorded: tuple[str, ...]) -> list[Path]:
        """The folders in which a file was seen, and those to which it may since have been moved or copied."""
        return list(dict.fromkeys([*map(self.path_of, recorded), self.current, self._default]))

    def of_format_1(self) -> list[Path]:
        """The folders that versions 0.1 and 0.2 gave this store, under each name that it may have had."""
        if self._file and self._link:
            neighbours = (one.with_suffix("") for one in self._file.parent.glob("*.media"))
            links = [one for one in neighbours if os.path.realpath(one) == str(self._file)]
            names = [self._file, self._link, *links]
            return list(dict.fromkeys(media_beside(one.parent.resolve() / one.name) for one in names))
        existing = self.of_all_servers()
        names_of_server = _server_folder_names(self._location) if existing else set()
        return [folder for folder in existing if folder.name in names_of_server]

    def of_all_servers(self) -> list[Path]:
        """This user's folders of format 1 for Neo4j, whichever server they belong to."""
        return [] if self._file else sorted(self._default.glob("[0-9a-f]" * len(hashed_name(""))))


def _server_folder_names(address: str) -> set[str]:
    """Version 0.1 named a folder after the address as typed, and 0.2 after its host and port."""
    server, database = urlsplit(address), os.environ.get("NEO4J_DATABASE", "")
    host, port = server.hostname or "localhost", server.port or BOLT_PORT
    host = f"[{host}]" if ":" in host else host
    this_machine = {"localhost", "127.0.0.1", "[::1]", socket.gethostname().lower()}
    hosts = this_machine if host in this_machine else {host}
    ports = [f":{port}", ""] if port == BOLT_PORT else [f":{port}"]
    servers = ["".join(parts) for parts in product(hosts, ports)]
    addresses = [address, *("".join(parts) for parts in product(SCHEMES, ["://"], servers, ["", "/"]))]
    databases = {database, *(HOME_DATABASE if database.lower() in HOME_DATABASE else [database.lower()])}
    prefixes = [*addresses, *(f"{one}/" for one in servers)]
    return {hashed_name(prefix + name) for prefix, name in product(prefixes, databases)}


def attachments_of_format_1(
    store: Store, folders: MediaFolders, patient_id: str, also_in: Sequence[Path]
) -> list[Attachment]:
    """Find the patient's files of format 1, and return the new or changed records that describe them."""
    own = folders.of_format_1()
    named = [*own, folders.current, *also_in]
    name = hashed_name(patient_id)
    roots = [root for root in dict.fromkeys([*named, *folders.of_all_servers()]) if (root / name).is_dir()]
    snapshot = store.read(patient_id, [Turn]) if roots else None
    if snapshot is None:
        return []
    turn_ids = {hashed_name(turn.id): turn.id for turn in snapshot.records}
    stored = {one.id: one for one in store.records(Attachment, patient_id)}
    being_deleted = {one.id for one in store.records(FileDeletion)}
    found = dict(stored)
    for root in roots:
        files = [file for turn in (root / name).iterdir() if turn.is_dir() for file in turn.iterdir()]
        owners = {file: turn_ids.get(file.parent.name, "") for file in files}
        # Another server may have a patient and a turn of the same ids, but not of the same random id.
        if root not in named and not any(map(RANDOM_TURN_ID.fullmatch, owners.values())):
            continue
        recorded = folders.recorded_as(root)
        for file, turn_id in owners.items():
            path = file.relative_to(root).as_posix()
            # The file of a turn that was forgotten under another name of the store is recorded as a draft,
            # so that it goes when the patient is erased. In a shared folder it may be another store's.
            if path in being_deleted or not (turn_id or root in own):
                continue
            is_written = bool(turn_id) and not file.name.startswith(".")
            # Format 1 kept no order, but the files' times show the order in which they were added.
            position = file.lstat().st_mtime_ns // 1000
            known = found.get(path) or Attachment(path, patient_id, turn_id, (), is_written, position)
            if recorded not in known.folders:
                found[path] = replace(known, folders=(*known.folders, recorded))
    return [one for one in found.values() if one != stored.get(one.id)]
