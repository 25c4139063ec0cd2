"""Change over time: the charts, the goals, and the forms for questionnaire totals."""

from datetime import UTC, date, datetime, timedelta
from typing import Annotated

from fastapi import APIRouter, Form, Query, Response

from graphcore.clinical.goals import OUTCOME_DAYS, Goal
from graphcore.model.entries import HIGHEST_TOTALS
from graphcore.model.graph import Graph
from graphcore.web import chart_layout
from graphcore.web.forms import Text
from graphcore.web.page import ThePatientPage

PERIODS = (3, 12)
"""In months."""

routes = APIRouter(prefix="/patients/{patient_id}")


@routes.get("/progress")
def progress(page: ThePatientPage, months: Annotated[int | None, Query(ge=1, le=1200)] = None) -> Response:
    def show(graph: Graph) -> Response:
        today = graph.local_day(datetime.now(UTC))
        since = today - timedelta(days=round(months * 30.5)) if months else None
        found = page.patient.progress(since=since, language=page.language)
        axis = chart_layout.axis_of(found) if found.series else None
        plotted = [
            one for one in found.series if one.kind == "score" or one.points[0].day < one.points[-1].day
        ]
        return page.show_with(
            graph,
            "progress",
            today=today,
            months_shown=months,
            periods=PERIODS,
            layout=chart_layout,
            axis=axis,
            charts=[chart_layout.chart(one, axis) for one in plotted] if axis else [],
            told_once=[one for one in found.series if one not in plotted],
            marks=found.marks,
            pins=chart_layout.pins(found.marks, axis) if axis else [],
            goals=_grouped(page.patient.goals(), since),
            highest_totals=HIGHEST_TOTALS,
        )

    return page.patient.view(show)


def _grouped(goals: list[Goal], since: date | None) -> dict[str, list[Goal]]:
    """What is to be followed up, what has been left behind with no word, and what is settled."""
    groups: dict[str, list[Goal]] = {"open": [], "older": [], "settled": []}
    latest = max((goal.day for goal in goals), default=date.min)
    for goal in goals:
        is_old = goal.kind != "goal" and latest - (goal.due or goal.day) > OUTCOME_DAYS
        name = "settled" if goal.state != "set" else "older" if is_old else "open"
        if name == "open" or not since or since <= (goal.outcome or goal).day:
            groups[name].append(goal)
    return groups


@routes.post("/scores")
def enter_score(
    page: ThePatientPage,
    total: Annotated[int, Form()],
    day: Annotated[date, Form()],
    instrument: Text = "",
    score: Text = "",
) -> Response:
    """Enter a total, or correct the one whose id is `score`."""
    if score:
        page.patient.correct_score(score, total=total, day=day, by=page.account.name)
    else:
        page.patient.add_score(instrument, total, day=day, by=page.account.name)
    return page.go(done="saved")


@routes.post("/scores/remove")
def remove_score(page: ThePatientPage, score: Text) -> Response:
    page.patient.remove_score(score)
    return page.go(done="saved")
