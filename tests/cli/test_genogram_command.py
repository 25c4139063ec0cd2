from pathlib import Path

from tests.cli.helpers import refused


def test_the_genogram_is_listed_corrected_and_drawn(run):
    run("add", "ada", "My sister Helen moved to York.", "--language", "en")
    [helen] = run("people", "ada", "--json").json
    assert run("correct", "ada", "tie", helen["id"], "self", "--name", "conflict").status == 0
    assert "Helen: in conflict" in run("genogram", "ada").out
    assert [tie["kind"] for tie in run("genogram", "ada", "--plain", "--json").json["ties"]] == ["parent"] * 2
    assert run("genogram", "ada", "-o", "family.svg", "--language", "it").status == 0
    assert "sorella" in Path("family.svg").read_text(encoding="utf-8")
    refused(run("genogram", "ada", "-o", "family.pdf"), ".svg")
