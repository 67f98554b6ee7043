"""These pages take many queries at once, and show each run's table."""

from flask import Blueprint, render_template

from webapp.context import engine
from webapp.pages.frame import page_number

blueprint = Blueprint("originals", __name__, url_prefix="/originals")
_ROWS_PER_PAGE = 100
_RUNS_SHOWN = 20


@blueprint.get("")
def form() -> str:
    return render_template(
        "originals/form.html",
        collections=engine().collections.all(),
        runs=engine().originals.runs(_RUNS_SHOWN),
    )


@blueprint.get("/<int:job_id>")
def run(job_id: int) -> str:
    job, number = engine().jobs.get(job_id), page_number()
    rows = engine().originals.rows(job_id, (number - 1) * _ROWS_PER_PAGE, _ROWS_PER_PAGE + 1)
    return render_template(
        "originals/run.html",
        job=job,
        rows=rows[:_ROWS_PER_PAGE],
        number=number,
        has_later=len(rows) > _ROWS_PER_PAGE,
        health=engine().jobs.health(),
    )
