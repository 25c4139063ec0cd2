"""One patient's photos and videos, with their order and captions."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from operator import attrgetter
from pathlib import Path

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from graphcore.clinic.media import Medium, checked_caption, file_name, storable
from graphcore.clinic.media_library import MediaLibrary
from graphcore.errors import InputError, NotFoundError
from graphcore.model.clinic import Attachment


class Photo(Struct, frozen=True):
    """A photo or a video."""

    turn_id: str
    name: str
    """With `turn_id`, it identifies the photo."""
    caption: str
    path: Path
    """Where the file is or, if it is missing, where it should be."""
    offset: int | None = None
    """See `Attachment.offset`."""


class Album:
    """Adds, lists, arranges and removes the photos and videos of one patient's turns."""

    def __init__(self, library: MediaLibrary, patient_id: str, has_turn: Callable[[str], bool]) -> None:
        self._library = library
        self._patient_id = patient_id
        self._has_turn = has_turn

    def add(self, turn_id: str, data: bytes, caption: str = "", offset: int | None = None) -> str:
        """Give a stored turn a photo or video, after those that it has, and return its name.

        Adding it again changes nothing. `offset` says where in the turn the photo's event is told.
        """
        data = storable(data)
        name, caption = file_name(data), checked_caption(caption)
        if not self._has_turn(turn_id):
            raise _no_turn()
        earlier = self._named(turn_id, name)
        if any(self._library.read(one) == data for one in earlier):
            return name
        last = max((one.position for one in self._library.attachments(self._patient_id)), default=0)
        new = Attachment(name, self._patient_id, turn_id, (), True, last + 1, caption, offset)
        # A damaged file that is added again keeps its place and its caption.
        attachment = self._library.write(earlier[0] if earlier else new, data)
        # Another process may have forgotten the turn, or erased the patient, while the file was written.
        if not self._has_turn(turn_id):
            self._library.remove([attachment])
            raise _no_turn()
        self._library.remove(earlier)
        return name

    def photos(self) -> list[Photo]:
        """All the patient's photos and videos, in their order."""
        return [
            Photo(one.turn_id, one.name, one.caption, self._library.path_of(one), one.offset)
            for one in _distinct(self._library.attachments(self._patient_id))
        ]

    def set_caption(self, turn_id: str, name: str, caption: str) -> None:
        """Give a photo a caption. An empty one removes it."""
        caption = checked_caption(caption)
        for attachment in self._found(turn_id, name):
            self._update(replace(attachment, caption=caption))

    def reorder(self, photos: Sequence[tuple[str, str]]) -> None:
        """Put these photos, each given by its turn's id and its name, in this order. Others stay in place."""
        if len(set(photos)) < len(photos):
            raise (
                InputError("A photo is in the new order twice. Give each one once.")
                .shown_as("bad_request")
                .shown_as("stale_page")
            )
        copies = [self._found(turn_id, name) for turn_id, name in photos]
        last = -1
        for position, alike in zip(sorted(one[0].position for one in copies), copies, strict=True):
            last = max(position, last + 1)  # Photos that were added at the same moment share a position.
            for attachment in alike:
                if attachment.position != last:
                    self._update(replace(attachment, position=last))

    def files(self, turn_id: str) -> list[Path]:
        """The turn's files. One that is missing is given at the path where it should be."""
        return self.by_turn([turn_id]).get(turn_id, [])

    def file(self, turn_id: str, name: str) -> Path:
        for file in self.files(turn_id):
            if file.name == name and file.is_file():
                return file
        raise _no_photo()

    def by_turn(self, turn_ids: Container[str]) -> dict[str, list[Path]]:
        """`files` for each of those turns that has any."""
        files = defaultdict(list)
        for attachment in _distinct(self._library.attachments(self._patient_id), turn_ids):
            files[attachment.turn_id].append(self._library.path_of(attachment))
        return dict(files)

    def contents(self, turn_ids: Container[str]) -> Iterator[tuple[Attachment, bytes]]:
        """Read all the files of those turns, or raise `MissingMediaError`."""
        return self._library.read_all(_distinct(self._library.all_attachments(self._patient_id), turn_ids))

    def check(self, turn_ids: Container[str]) -> None:
        """Raise `MissingMediaError` unless all the files of those turns are as they were stored."""
        for _ in self.contents(turn_ids):
            pass

    def exported(self, turn_ids: Container[str]) -> list[dict[str, str]]:
        """`contents` as plain JSON: the data is in Base64."""
        return [
            to_builtins(Medium(one.turn_id, data, one.caption, one.offset))
            for one, data in self.contents(turn_ids)
        ]

    def remove(self, turn_id: str, name: str) -> None:
        attachments = self._found(turn_id, name)
        self._library.check_deletable(attachments)
        self._library.remove(attachments)

    def prepare_deletion(self, turn_ids: Container[str] | None = None) -> list[Attachment]:
        """The attachments of those turns, or of all. Raises `StoreError` if a file could not be deleted.

        Call it before the turns are removed, and pass the result to `finish_deletion` afterwards.
        """
        self._library.record_old_files(self._patient_id)
        held = self._library.attachments(self._patient_id)
        attachments = [one for one in held if turn_ids is None or one.turn_id in turn_ids]
        self._library.check_deletable(attachments)
        return attachments

    def finish_deletion(self, attachments: list[Attachment]) -> None:
        """Delete the files of the turns that the commit removed. If the commit failed, nothing is deleted."""
        self._library.delete_files(attachments)

    def _update(self, attachment: Attachment) -> None:
        self._library.update(attachment)
        # Another process may have forgotten the turn meanwhile, and this must not bring the record back.
        if not self._has_turn(attachment.turn_id):
            self._library.remove([attachment])
            raise _no_turn()

    def _found(self, turn_id: str, name: str) -> list[Attachment]:
        if not (attachments := self._named(turn_id, name)):
            raise _no_photo()
        return attachments

    def _named(self, turn_id: str, name: str) -> list[Attachment]:
        held = self._library.attachments(self._patient_id)
        return [one for one in held if (one.turn_id, one.name) == (turn_id, name)]


def _distinct(attachments: Iterable[Attachment], turn_ids: Container[str] | None = None) -> list[Attachment]:
    """One attachment for each turn and name, in the album's order.

    Two processes that add a photo at the same moment both store it.
    """
    wanted = (one for one in attachments if turn_ids is None or one.turn_id in turn_ids)
    by_name = {(one.turn_id, one.name): one for one in wanted}
    return sorted(by_name.values(), key=attrgetter("position", "turn_id", "name"))


def _no_photo() -> NotFoundError:
    return NotFoundError(
        "There is no such photo or video: it may have been removed. Reload the page."
    ).shown_as("gone")


def _no_turn() -> NotFoundError:
    return NotFoundError("This patient has no such turn: it may have been forgotten.").shown_as("gone")
