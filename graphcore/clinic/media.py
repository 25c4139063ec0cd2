"""Photos and videos: files in a folder for each patient, and within it for each turn.

The folders are the only record, so whatever shares them shares the media. No path holds an id or a name.
"""

import hashlib
import io
import os
import re
import shutil
from collections.abc import Container, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile

from msgspec import Struct, to_builtins
from platformdirs import user_data_path

from graphcore.arguments import shaped
from graphcore.clinic.settings import ClinicSettings
from graphcore.clinic.words import Problem
from graphcore.errors import InputError, NotFoundError, StoreError
from graphcore.model.clinic import digest_of
from graphcore.store.connect import store_file

LARGEST_MB = 50
OWNER_ONLY = 0o700
PHOTO_FORMATS = ("JPEG", "PNG", "GIF", "WEBP")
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
        return file.absolute().with_name(f"{file.name}.media")
    return user_data_path("lifeweave") / "media" / _short(location + os.environ.get("NEO4J_DATABASE", ""))


def content_type(file: Path) -> str:
    ending = file.suffix.removeprefix(".")
    return f"{'video' if ending in VIDEO_SIGNATURES else 'image'}/{ending}"


def file_name(data: bytes) -> str:
    """From the content alone, which is checked: a page or a script under a photo's name is refused."""
    if len(data) > LARGEST_MB * 2**20:
        raise Problem("too_large", 413, megabytes=LARGEST_MB)
    video = next((ending for ending, signature in VIDEO_SIGNATURES.items() if signature.match(data)), None)
    return f"{hashlib.sha256(data).hexdigest()[:24]}.{video or _photo_format(data)}"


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
            for level in (self._root, self._folder, folder):
                level.mkdir(OWNER_ONLY, parents=True, exist_ok=True)
            with NamedTemporaryFile(dir=folder, prefix=".") as file, suppress(FileExistsError):
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
                (folder / name).hardlink_to(file.name)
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
        held = {folder.name for folder in self._folder.glob("*")}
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
        self._delete(self._folder)

    @property
    def _folder(self) -> Path:
        return self._root / _short(self._patient_id)

    def _of_turn(self, turn_id: str) -> Path:
        return self._folder / _short(turn_id)

    def _delete(self, folder: Path) -> None:
        with self._changing(), suppress(FileNotFoundError):
            shutil.rmtree(folder)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreError(f"The media in {self._root} cannot be changed: {error.strerror}.") from None


def _photo_format(data: bytes) -> str:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(data), formats=PHOTO_FORMATS) as photo:
            photo.load()
            # Phones write JPEG files that hold several pictures.
            return str(photo.format).lower().replace("mpo", "jpeg")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        raise Problem("not_media") from None


def _short(text: str) -> str:
    return digest_of(text)[:32]
