"""This view shows a collection's duplicates."""

import shlex

from flask import Blueprint, render_template, request

from webapp.context import engine
from webapp.pages.frame import page_number

blueprint = Blueprint("duplicates", __name__)
_GROUPS_PER_PAGE = 30


@blueprint.get("/collections/<name>/duplicates")
def groups(name: str) -> str:
    duplicates, number = engine().duplicates, page_number()
    tab = next((each for each in ("similar", "dismissed") if each in request.args), "copies")
    counts = {
        "copies": duplicates.count(name),
        "similar": duplicates.count(name, similar=True),
        "dismissed": duplicates.count_dismissed(name),
    }
    offset = (number - 1) * _GROUPS_PER_PAGE
    return render_template(
        "duplicates.html",
        collection=engine().collections.get(name),
        job=duplicates.latest_job(name),
        groups=duplicates.dismissed(name, offset, _GROUPS_PER_PAGE)
        if tab == "dismissed"
        else duplicates.groups(name, offset, _GROUPS_PER_PAGE, similar=tab == "similar"),
        tab=tab,
        counts=counts,
        freed=duplicates.freed(name),
        preferred_folder=duplicates.preferred_folder(name),
        command=shlex.join(["lookalike", "duplicates", "--collection", name, "--move-to"]),
        number=number,
        has_later=counts[tab] > number * _GROUPS_PER_PAGE,
        health=engine().jobs.health(),
    )
