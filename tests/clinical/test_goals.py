from datetime import date

import pytest

from graphcore import Correction, InputError, NotFoundError, Settings
from graphcore.clinical.goals import due_plans
from tests.clinical.courses import course, on

READING = """
    @ 2026-03-02
    C: I'd like you to read the booklet this week.
    P: Yes, all right.
    """


def states(patient, day="2026-12-01"):
    return [(goal.kind, goal.state) for goal in patient.goals(now=on(day))]


def test_homework_has_the_proposal_the_agreement_and_the_outcome(memory):
    patient = course(memory, READING + "@ 2026-03-09\nP: I read the booklet on the bus.")
    [task] = patient.goals()
    assert (task.kind, task.text, task.state) == ("homework", "read the booklet this week", "done")
    assert (task.quote.role, task.agreed.words) == ("clinician", "Yes, all right.")
    assert task.outcome.words == "I read the booklet on the bus."
    assert states(patient, "2026-03-05") == [("homework", "set")]


@pytest.mark.parametrize(
    ("later", "state"),
    [
        ("P: I didn't read the booklet.", "dropped"),
        ("P: I haven't read the booklet yet.", "set"),
        ("P: My husband read the booklet.", "set"),
        ("P: I read the paper every day.", "set"),
        ("P: I lost the booklet.", "set"),
        ("C: Did you do the homework?\nP: Yes.", "done"),
        ("C: Did you read the booklet?\nP: No, sorry.", "dropped"),
        ("C: Did you sleep well?\nP: Yes.", "set"),
    ],
)
def test_only_words_about_the_task_settle_it(memory, later, state):
    assert states(course(memory, f"{READING}@ 2026-03-09\n{later}")) == [("homework", state)]


@pytest.mark.parametrize(
    "exchange",
    [
        "C: Could you try a swim this week?\nP: No, I hate the water.",
        "C: Could you try a swim this week?\nP: Yeah, but the pool is shut.",
        "C: I'd like you to tell me about your father.\nP: Okay.",
        "C: Could you shut the door?\nP: Sure.",
    ],
)
def test_a_refusal_or_a_request_for_now_is_no_homework(memory, exchange):
    assert course(memory, f"@ 2026-03-02\n{exchange}").goals() == []


@pytest.mark.parametrize(
    ("language", "proposal", "outcome"),
    [
        ("it", "C: Le chiedo di chiamare sua zia.\nP: Va bene.", "P: Ho chiamato mia zia."),
        ("es", "C: Le propongo llamar a su tía.\nP: Vale.", "P: Llamé a mi tía."),
    ],
)
def test_homework_in_the_other_languages(memory, language, proposal, outcome):
    patient = course(memory, f"@ 2026-03-02\n{proposal}\n@ 2026-03-09\n{outcome}", language)
    assert states(patient) == [("homework", "done")]


def test_a_goal_to_stop_is_set_again_by_a_relapse(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        P: I want to stop smoking.
        @ 2026-04-06
        P: I have stopped smoking.
        @ 2026-05-04
        P: I smoke five cigarettes a day again.""",
    )
    assert [states(patient, f"2026-0{month}-10")[0][1] for month in (3, 4, 5)] == ["set", "done", "set"]
    sheets = (patient.face_sheet(now=on(f"2026-0{month}-10")) for month in (3, 4, 5))
    lines = [one for sheet in sheets for one in sheet.entries if one.field == "goal"]
    assert [one.current for one in lines] == [True, False, True]
    assert (lines[1].goal_state, lines[1].quotes[-1].words) == ("done", "I have stopped smoking.")


def test_a_plan_is_due_until_its_outcome_is_told(memory):
    patient = course(
        memory,
        """@ 2026-03-02
        P: I'm going to see the dentist on Thursday.
        P: I saw the dentist last year.
        @ 2026-03-09
        P: I went to the dentist.""",
    )

    def due(day):
        return [plan.due for plan in patient.view(lambda graph: due_plans(graph, on(day), Settings().recall))]

    assert (due("2026-03-06"), due("2026-03-09")) == ([date(2026, 3, 5)], [])


def test_an_intention_to_do_harm_is_never_a_plan_to_follow_up(memory):
    patient = course(memory, "@ 2026-03-02\nP: I'm going to kill myself on Friday.")
    assert patient.flags() and patient.goals() == []


def test_a_clinician_sets_the_state_and_can_undo_it(memory):
    patient = course(memory, READING)
    [task] = patient.goals()
    made = patient.correct(Correction("progress", (task.id,), "done", by="dr-rossi"))
    patient.rebuild()
    [task] = patient.goals()
    assert (task.state, task.entered.by) == ("done", "dr-rossi")
    patient.undo(made.id)
    assert states(patient) == [("homework", "set")]
    with pytest.raises(InputError, match="set, done, dropped or wrong"):
        patient.correct(Correction("progress", (task.id,), "finished"))
    with pytest.raises(NotFoundError):
        patient.correct(Correction("progress", ("homework:t1:0",), "done"))
    patient.correct(Correction("progress", (task.id,), "wrong"))
    assert patient.goals() == []
    copy = memory.patient("copy")
    copy.restore(patient.export(), same_person=True)
    assert copy.goals() == []


def test_forgetting_the_answer_takes_the_homework_away(memory):
    patient = course(memory, READING + "P: Yes.")
    patient.forget("t1")
    assert patient.goals() == []


@pytest.mark.parametrize(
    "words",
    [
        "P: My date of birth is the third of October, nineteen, sixty one.",
        "C: Are you able to confirm your address?\nP: Yes.",
        "P: If only I could play the piano.",
        "C: I'd like you to try this.\nP: Okay.",
        "C: Are you able to speak at the moment?\nP: Yes.",
    ],
)
def test_words_that_aim_at_nothing_are_no_goal_or_plan(memory, words):
    assert course(memory, f"@ 2026-03-02\n{words}").goals() == []


@pytest.mark.parametrize(
    ("exchange", "text"),
    [
        ("C: For homework, how about walking the dog?\nP: Okay.", "walking the dog"),
        ("C: What I'd like you to do, is to join a choir, OK?\nP: Okay.", "join a choir"),
        (
            "C: Would you ring Ann if you feel worse?\nP: Yes, I'll ring her tomorrow.",
            "ring Ann if you feel worse",
        ),
    ],
)
def test_homework_is_listed_once_in_the_words_of_its_task(memory, exchange, text):
    assert [one.text for one in course(memory, f"@ 2026-03-02\n{exchange}").goals()] == [text]
