from pathlib import Path


def refused(outcome, words, status=1):
    assert (outcome.status, outcome.err.count("\n")) == (status, 1)
    assert outcome.err.startswith("Error: ")
    assert words in outcome.err


def files():
    return [path.name for path in Path().iterdir()]


def texts(run, patient="anna"):
    return [turn["text"] for turn in run("turns", patient, "--json").json]
