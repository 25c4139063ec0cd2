"""Lifeweave runs without its extras, and says how to install one that a setting needs."""

import os
import subprocess
import sys

import pytest

from graphcore import Memory, ModelError, Settings
from graphcore.language.settings import LanguageSettings

TEXT = "I sold my van in 2019. I want to kill myself."
NO_EXTRAS = "import sys\nsys.modules.update(dict.fromkeys(['torch', 'spacy', 'stanza', 'onnxscript']))\n"


def run_without_extras(code, folder, **environment):
    command = [sys.executable, "-c", NO_EXTRAS + code]
    return subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.slow
def test_a_first_run_needs_no_torch_even_beside_an_nvidia_card(tmp_path):
    (tmp_path / "nvidia-smi").touch(0o755)
    done = run_without_extras(
        "import logging; logging.basicConfig()\n"
        "from graphcore import Memory\n"
        "anna = Memory.open('clinic.db').patient('anna', language='en', country='GB')\n"
        "anna.add('We got married in 1970.'), anna.add('My father died last year.')\n"
        "anna.consolidate()\n"
        "print(len(anna.timeline()), anna.search('wedding')[0].text)\n"
        # No pattern knows French, so this takes both stages of the risk screen.
        "print(anna.add('Je veux me suicider ce soir.').risk.kind)",
        tmp_path,
        LIFEWEAVE_CACHE=str(tmp_path / "cache"),
        LIFEWEAVE_DEVICE="auto",
        PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}",
    )
    assert done.stdout == "2 We got married in 1970.\nsuicide\n"
    [notice] = done.stderr.splitlines()
    assert "preparing the encoder" in notice


@pytest.mark.parametrize(
    ("package", "extra", "setting"),
    [
        ("torch", "gpu", {"device": "cuda:7"}),
        ("spacy", "spacy", {"parser": "es=es_core_news_md"}),
        ("stanza", "stanza", {"parser": "es=stanza"}),
    ],
)
def test_a_missing_extra_names_its_command_and_loses_no_turn(tmp_path, monkeypatch, package, extra, setting):
    monkeypatch.setitem(sys.modules, package, None)
    with Memory.open(tmp_path / "clinic.db", Settings(language=LanguageSettings(**setting))) as memory:
        anna = memory.patient("anna")
        with pytest.raises(ModelError, match=rf'pip install "\.\[{extra}\]"'):
            anna.add(TEXT)
        assert [flag.kind for flag in anna.flags()] == ["suicide"]
    with Memory.open(tmp_path / "clinic.db") as memory:
        anna = memory.patient("anna")
        anna.add("Thank you.")
        assert anna.relations()[0].lemma == "sell"


@pytest.mark.slow
def test_the_papers_methods_name_their_extra_and_lose_no_turn(tmp_path):
    (tmp_path / "settings.toml").write_text('[story]\nclustering = "d2e-ec"\n')
    done = run_without_extras(
        "from graphcore import Memory, ModelError\n"
        "anna = Memory.open('clinic.db').patient('anna', language='en')\n"
        "try: anna.add_many([{'text': 'We got married in 1970.'}], consolidate=True)\n"
        "except ModelError as error: print(error)\n"
        "print(anna.search('wedding')[0].text)",
        tmp_path,
        LIFEWEAVE_SETTINGS="settings.toml",
    )
    message, stored = done.stdout.splitlines()
    assert 'pip install ".[gpu]"' in message
    assert stored == "We got married in 1970."
