"""This view shows what a collection's audit has found."""

from flask import Blueprint, render_template, request

from webapp.context import engine
from webapp.pages.frame import page_number

blueprint = Blueprint("audit", __name__)
_PER_PAGE = 40


@blueprint.get("/collections/<name>/audit")
def findings(name: str) -> str:
    number = page_number()
    found = engine().audit.findings(name, (number - 1) * _PER_PAGE, _PER_PAGE)
    has_labels = found is not None and found.labels > 1
    tab = "mislabelled" if has_labels and "outliers" not in request.args else "outliers"
    return render_template(
        "audit.html",
        collection=engine().collections.get(name),
        job=engine().audit.latest_job(name),
        found=found,
        has_labels=has_labels,
        tab=tab,
        number=number,
        has_later=found is not None and found.totals[tab] > number * _PER_PAGE,
        health=engine().jobs.health(),
    )
