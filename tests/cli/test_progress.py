def test_scores_amounts_and_goals(run, anna):
    run("add", "anna", "I sleep five hours a night. I want to find a job.")
    assert "0 to 27" in run("score", "anna", "PHQ-9", "30", "--by", "Dr Gil").err
    score = run("score", "anna", "phq9", "21", "--day", "2024-03-12", "--by", "Dr Gil", "--json").json
    assert "PHQ-9 12 · moderate" in run("score", "anna", score["id"], "12", "--by", "Dr Gil").out
    shown = run("progress", "anna", "--language", "es").out
    assert "2024-03-12 · 12 · moderado" in shown and "Sueño, horas por noche" in shown
    assert run("score", "anna", score["id"], "--remove").status == 0
    [goal] = run("goals", "anna", "--json").json
    run("correct", "anna", "progress", goal["id"], "--name", "done")
    assert "Done · Goal · find a job" in run("goals", "anna").out


def test_the_files_ending_chooses_fhir(run, anna, tmp_path):
    for name in ("anna.fhir.json", "anna.json"):
        run("export", "anna", "-o", name)
        assert ('"resourceType": "Bundle"' in (tmp_path / name).read_text()) == ("fhir" in name)
