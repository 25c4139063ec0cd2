from typing import get_args

import pytest

from graphcore.errors import InputError
from graphcore.model.parse import LANGUAGES
from graphcore.model.truth import RiskKind
from graphcore.safety.crisis import crisis_reply, failure_reply
from graphcore.safety.settings import SafetySettings

SETTINGS = SafetySettings()
NUMBERS = [
    ("US", "911", "988", "800-799-7233"),
    ("GB", "999", "116 123", "0808 2000 247"),
    ("IT", "112", "02 2327 2327", "1522"),
    ("es", "112", "024", "016"),
]


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize(("country", "emergency", "crisis", "abuse"), NUMBERS)
def test_numbers_go_by_country_in_every_language(language, country, emergency, crisis, abuse):
    for kind in get_args(RiskKind):
        for again in (False, True):
            reply = crisis_reply(kind, language, country, SETTINGS, again=again)
            assert emergency in reply
            assert reply.count("?") == 1 and reply.endswith("?")
            assert kind == "harm_done" or (abuse if kind == "abuse" else crisis) in reply
    assert emergency in crisis_reply("harm_done", language, country, SETTINGS).split(".")[0]
    assert emergency in failure_reply(language, country, SETTINGS)


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("country", [None, "NZ"])
def test_no_number_is_guessed(language, country):
    for reply in (
        crisis_reply("suicide", language, country, SETTINGS),
        failure_reply(language, country, SETTINGS),
    ):
        assert "findahelpline.com" in reply
        assert not any(map(str.isdigit, reply))


def test_a_companion_is_asked_about_the_other_person():
    assert crisis_reply("suicide", "en", "GB", SETTINGS, companion=True).endswith("Are they safe right now?")


def test_a_clinic_replaces_and_adds_countries(tmp_path):
    file = tmp_path / "numbers.toml"
    file.write_text('[GB]\nemergency = "999"\ncrisis = { en = "111 {ward}" }\n[ie]\nemergency = "112"\n')
    settings = SafetySettings(helplines=str(file))
    assert "111 {ward}" in crisis_reply("suicide", "it", "GB", settings)
    assert "116 123" not in crisis_reply("suicide", "en", "GB", settings)
    assert all(part in crisis_reply("abuse", "en", "IE", settings) for part in ("112", "findahelpline.com"))
    assert "988" in crisis_reply("suicide", "en", "US", settings)


@pytest.mark.parametrize(
    "content",
    [None, b"[GB", b"\xff", b'[GB]\ncrisis = "1"', b'[GB]\nemergency = ""', b"[ES]\nemergency = 112"],
)
def test_a_faulty_file_is_refused_at_the_start(tmp_path, content):
    file = tmp_path / "numbers.toml"
    if content:
        file.write_bytes(content)
    with pytest.raises(InputError, match="helplines file"):
        SafetySettings(helplines=str(file))
