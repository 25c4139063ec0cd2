"""Photos and videos: files in a folder for each patient, and within it for each turn.

The folders are the only record, so whatever shares them shares the media. No path holds an id or a name.
"""

import hashlib
import os
import re
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct, to_builtins
from platformdirs import user_data_path

from graphcore.arguments import LARGEST_FILE_MB, shaped
from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.words import Problem
from graphcore.errors import InputError, NotFoundError, StoreError
from graphcore.model.clinic import digest_of
from graphcore.private_files import make_private_folder, reason, write_private
from graphcore.store.connect import store_file

BOLT_PORT = 7687
VIDEO_SIGNATURES = {
    "mp4": re.compile(rb"....ftyp(?:iso.|mp4.|avc1|M4V |qt  )", re.DOTALL),
    "webm": re.compile(rb"\x1a\x45\xdf\xa3"),
}


class Medium(Struct, frozen=True):
    """A photo or a video as an export holds it."""

    turn_id: str
    data: bytes


def media_root(location: str, settings: ClinicSettings) -> Path:
    if chosen := os.environ.get("LIFEWEAVE_MEDIA") or settings.media_folder:
        return Path(chosen).absolute()
    if file := store_file(location):
        return media_beside(file)
    return _folder_of_server(location, os.environ.get("NEO4J_DATABASE", ""))


def media_beside(file: Path) -> Path:
    return file.absolute().with_name(f"{file.name}.media")


def _folder_of_server(location: str, database: str) -> Path:
    """One folder however the address is spelt, or an erasure could miss the photos."""
    server = urlsplit(location).netloc.lower().replace("127.0.0.1", "localhost").removesuffix(f":{BOLT_PORT}")
    folder = user_data_path("lifeweave") / "media" / _short(f"{server}/{database}")
    # Version 0.1 named it after the address as it was spelt.
    earlier = folder.with_name(_short(location + database))
    if earlier.exists() and not folder.exists():
        with suppress(FileNotFoundError):
            earlier.rename(folder)
    return folder


def content_type(file: Path) -> str:
    ending = file.suffix.removeprefix(".")
    return f"{'video' if ending in VIDEO_SIGNATURES else 'image'}/{ending}"


def file_name(data: bytes) -> str:
    """From the content alone, which is checked: a page or a script under a photo's name is refused."""
    from graphcore.clinic.photos import photo_format

    return f"{hashlib.sha256(data).hexdigest()[:24]}.{_video_ending(data) or photo_format(data)}"


def checked_medium(name: str, data: bytes) -> bytes:
    """As it will be stored. A refusal names the file, as it may be one of many."""
    from graphcore.clinic.photos import for_a_browser

    try:
        return data if _video_ending(data) else for_a_browser(data)
    except Problem as problem:
        raise problem.about(name) from None


def read_medium(path: Path) -> bytes:
    with path.open("rb") as file:
        return checked_medium(str(path), file.read(LARGEST_FILE_MB * 2**20 + 1))


def exported_media(exported: Mapping[str, object], turn_ids: Container[str]) -> list[Medium]:
    """Checked, so that a fault is found before any of the export is stored."""
    media = shaped("The export's media", exported.get("media", []), list[Medium])
    for medium in media:
        if medium.turn_id not in turn_ids:
            raise InputError("The export has a photo or a video with no turn: export it again.")
        file_name(medium.data)
    return media


class Album:
    """One patient's media."""

    def __init__(self, root: Path, patient_id: str) -> None:
        self._root = root
        self._patient_id = patient_id

    def add(self, turn_id: str, data: bytes) -> str:
        """The file's name. It appears whole or not at all, and adding it again changes nothing."""
        name, folder = file_name(data), self._of_turn(turn_id)
        with self._changing():
            make_private_folder(folder)
        write_private(folder / name, data, replace=True)
        return name

    def files(self, turn_id: str) -> list[Path]:
        return sorted(self._of_turn(turn_id).glob("[!.]*"))

    def file(self, turn_id: str, name: str) -> Path:
        for file in self.files(turn_id):
            if file.name == name:
                return file
        raise NotFoundError("There is no such photo or video.")

    def by_turn(self, turn_ids: Iterable[str]) -> dict[str, list[Path]]:
        """Of those turns, the ones that have any."""
        held = {folder.name for folder in self.folder.glob("*")}
        return {one: self.files(one) for one in turn_ids if _short(one) in held} if held else {}

    def exported(self, turn_ids: Iterable[str]) -> list[dict[str, str]]:
        """As plain JSON: the data is in Base64."""
        found = sorted(self.by_turn(turn_ids).items())
        return [to_builtins(Medium(turn_id, file.read_bytes())) for turn_id, files in found for file in files]

    def remove(self, turn_id: str, name: str) -> None:
        with self._changing():
            self.file(turn_id, name).unlink()

    def forget(self, turn_ids: Iterable[str]) -> None:
        for turn_id in turn_ids:
            self._delete(self._of_turn(turn_id))

    def erase(self) -> None:
        self._delete(self.folder)

    @property
    def folder(self) -> Path:
        return self._root / _short(self._patient_id)

    def _of_turn(self, turn_id: str) -> Path:
        return self.folder / _short(turn_id)

    def _delete(self, folder: Path) -> None:
        with self._changing(), suppress(FileNotFoundError):
            shutil.rmtree(folder)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"The media in {self._root} cannot be changed: {reason(error)}.") from None


def _video_ending(data: bytes) -> str | None:
    """None for what must then be a photo."""
    if len(data) > LARGEST_FILE_MB * 2**20:
        raise Problem("file_too_large", 413, megabytes=LARGEST_FILE_MB)
    return next((ending for ending, signature in VIDEO_SIGNATURES.items() if signature.match(data)), None)


def _short(text: str) -> str:
    return digest_of(text)[:32]
