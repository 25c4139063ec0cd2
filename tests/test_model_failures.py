"""Whichever model fails, and however, the turn is stored and screened. A GPU's work goes to the CPU."""

import pytest
import torch

from graphcore import Memory, ModelError, Settings
from graphcore.language import analyser, detect, heads, onnx_engine
from graphcore.language.settings import LanguageSettings
from graphcore.language.torch_engine import TorchEngine
from graphcore.story.papers import gpu

TEXT = "I sold my van in 2019. I want to kill myself."


class RuntimeFault(Exception):
    """Like ONNX Runtime's errors, it derives from nothing more specific."""


def fail(*arguments, **more):
    raise RuntimeFault("my van")


def opened(tmp_path, **language):
    return Memory.open(tmp_path / "clinic.db", Settings(language=LanguageSettings(**language)))


@pytest.mark.slow
def test_a_gpu_that_fails_at_load_gives_way_to_the_cpu(tmp_path, caplog):
    with opened(tmp_path, device="cuda:99") as memory:
        anna = memory.patient("anna")
        [added] = anna.add_many([{"text": TEXT}], consolidate=True)
        assert (added.risk.kind, added.relations[0].lemma) == ("suicide", "sell")
        assert anna.timeline()
    assert "while loading the language model. The CPU is used" in caplog.text
    assert "while building a life story. The CPU is used" in caplog.text


@pytest.mark.slow
def test_a_gpu_that_fails_in_a_call_gives_way_to_the_cpu(caplog):
    # Tensors on this device have no data, so it loads, and then fails when a result is read.
    settings = LanguageSettings(device="cpu")
    on_gpu = analyser.Analyser(settings, TorchEngine(settings.encoder, torch.device("meta")))
    assert [on_gpu.parse(TEXT), on_gpu.parse(TEXT)] == [analyser.load_analyser(settings).parse(TEXT)] * 2
    assert caplog.text.count("The GPU failed") == 1


@pytest.mark.parametrize(
    ("module", "name", "importing"),
    [
        (detect, "_scored_sentences", False),
        (onnx_engine.OnnxEngine, "encoding", False),
        (onnx_engine.OnnxEngine, "encoding", True),
        (heads, "_head_session", False),
        (heads, "_head_session", True),
        (gpu, "load_weights", True),
    ],
)
def test_a_turn_outlives_a_failing_model_and_is_read_later(tmp_path, monkeypatch, module, name, importing):
    with opened(tmp_path, device="cpu") as memory:
        anna = memory.patient("anna", language="en", country="GB")
        with monkeypatch.context() as patch:
            patch.setattr(module, name, fail)
            with pytest.raises(ModelError, match="stored and screened") as raised:
                anna.add_many([{"text": TEXT, "turn_id": "t"}], consolidate=importing)
            assert "van" not in str(raised.value)
            assert [flag.kind for flag in anna.flags()] == ["suicide"]
            assert "999" in anna.reply("t").text
        anna.add("Thank you.")
        assert anna.relations()[0].lemma == "sell"
        assert anna.timeline()


@pytest.mark.parametrize("setting", [{"device": "gpu"}, {"parser": "fr=x"}])
def test_a_wrong_model_setting_loses_no_turn(tmp_path, setting):
    with opened(tmp_path, **setting) as memory:
        with pytest.raises(ModelError, match="stored and screened"):
            memory.patient("anna").add(TEXT)
        assert [flag.kind for flag in memory.patient("anna").flags()] == ["suicide"]


def test_a_text_on_which_only_the_parser_fails_is_screened_by_the_head(tmp_path, monkeypatch, caplog):
    # No pattern knows French, so it takes the head to flag this.
    text, parse_stretches = "I sold my van. Je veux me suicider ce soir.", analyser.parse_stretches
    with opened(tmp_path, device="cpu") as memory:
        anna = memory.patient("anna", language="en")
        with monkeypatch.context() as patch:
            patch.setattr(
                analyser,
                "parse_stretches",
                lambda piece, *more: fail() if "van" in piece else parse_stretches(piece, *more),
            )
            added = anna.add(text)
        assert added.risk and not added.relations
        assert anna.search("van")[0].text == text
        assert "RuntimeFault" in caplog.text and "van" not in caplog.text
        anna.consolidate()
        assert anna.relations()[0].lemma == "sell"


@pytest.mark.parametrize("importing", [False, True])
def test_a_turn_that_the_risk_head_could_not_read_is_screened_once_it_works(tmp_path, monkeypatch, importing):
    with opened(tmp_path, device="cpu") as memory:
        anna, session = memory.patient("anna", language="en"), heads._head_session
        with monkeypatch.context() as patch:
            patch.setattr(
                heads,
                "_head_session",
                lambda name: fail() if "risk" in name else session(name),
            )
            for text in ("Je veux me suicider ce soir.", "It rained."):
                with pytest.raises(ModelError, match="stored and screened"):
                    anna.add_many([{"text": text, "turn_id": text}], consolidate=importing)
                assert anna.reply(text).failed
        assert not anna.flags()
        anna.add("Thank you.")
        assert [flag.turn_id for flag in anna.flags()] == ["Je veux me suicider ce soir."]
