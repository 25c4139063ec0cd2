"""Every threshold and choice, in one typed object."""

import os
from pathlib import Path
from typing import Annotated

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from graphcore.clinic.settings import ClinicSettings
from graphcore.dialogue.settings import ReplySettings
from graphcore.errors import InputError
from graphcore.extract.settings import ExtractSettings
from graphcore.language.settings import LanguageSettings
from graphcore.safety.settings import SafetySettings
from graphcore.search.decay import DecaySettings
from graphcore.search.settings import RecallSettings
from graphcore.store.settings import StoreSettings
from graphcore.story.settings import StorySettings

LANGUAGE_VARIABLES = {
    "device": "LIFEWEAVE_DEVICE",
    "encoder": "LIFEWEAVE_ENCODER",
    "parser": "LIFEWEAVE_PARSER",
}


class ChatSettings(Struct, frozen=True, forbid_unknown_fields=True):
    """When a live chat's session ends, what its slots hold, and how fast a patient may write."""

    quiet_minutes: Annotated[float, Meta(gt=0)] = 30.0
    """A silence this long ends a session, and the life story is then consolidated."""
    slot_facts: int = 3
    """How many facts the slot `lifeweave_recent` quotes."""
    slot_people: int = 5
    """How many people the slot `lifeweave_people` names."""
    messages_a_minute: Annotated[int, Meta(ge=1)] = 120
    """How many messages one patient may send in any minute."""
    characters_a_minute: Annotated[int, Meta(ge=20_000)] = 100_000
    """How many characters they may send in any minute. It cannot be less than the longest turn."""


class Settings(Struct, frozen=True, forbid_unknown_fields=True):
    language: LanguageSettings = field(default_factory=LanguageSettings)
    extract: ExtractSettings = field(default_factory=ExtractSettings)
    safety: SafetySettings = field(default_factory=SafetySettings)
    story: StorySettings = field(default_factory=StorySettings)
    decay: DecaySettings = field(default_factory=DecaySettings)
    recall: RecallSettings = field(default_factory=RecallSettings)
    reply: ReplySettings = field(default_factory=ReplySettings)
    store: StoreSettings = field(default_factory=StoreSettings)
    chat: ChatSettings = field(default_factory=ChatSettings)
    clinic: ClinicSettings = field(default_factory=ClinicSettings)
    strict: bool = False
    """Raise when extraction fails on a turn, instead of storing it with no relations. For tests."""
    cached_patients: int = 100
    """How many patients' graphs a process keeps in memory, at most."""
    cached_megabytes: float = 400.0
    """About how much memory those graphs may take. The one last used is kept whatever its size."""
    largest_import: int = 5_000_000
    """Characters of speech in one import, which is held in memory whole."""
    retention_days: Annotated[int, Meta(ge=1)] | None = None
    """`Memory.apply_retention` forgets the turns, notes and scores that are older. None keeps them all."""
    live_days: float = 7.0
    """An imported disclosure that is older than this when it is stored is flagged as past."""

    @classmethod
    def load(cls) -> "Settings":
        """The defaults, then the TOML file that LIFEWEAVE_SETTINGS names, then the single variables."""
        settings = cls()
        if path := os.environ.get("LIFEWEAVE_SETTINGS"):
            try:
                settings = msgspec.toml.decode(Path(path).read_text(encoding="utf-8-sig"), type=cls)
            except (OSError, UnicodeError, msgspec.MsgspecError) as error:
                raise InputError(f"The settings in {path} cannot be read: {error}") from error
        chosen = {name: value for name, key in LANGUAGE_VARIABLES.items() if (value := os.environ.get(key))}
        return replace(settings, language=replace(settings.language, **chosen))
