"""These pages show a search's gallery, its comparison of methods, and its explanations."""

from http import HTTPStatus

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lookalike.errors import ConflictError, LookalikeError
from lookalike.methods import Explains, Locates, Previews
from webapp.access import for_visitors
from webapp.answers.searches import ExplanationAnswer
from webapp.context import engine
from webapp.errors import message_of
from webapp.pages.frame import page_number, shown

blueprint = Blueprint("searches", __name__, url_prefix="/searches/<search_id>")
PER_PAGE = 60
_PER_METHOD = 10


@blueprint.get("")
@for_visitors
def gallery(search_id: str) -> ResponseReturnValue:
    # With the round in the address, the back button and bookmarks return to the very same page.
    if (round := request.args.get("round", type=int)) is None:
        current = engine().searches.get(search_id).current_round
        return redirect(
            url_for(".gallery", search_id=search_id, round=current, page=request.args.get("page"))
        )
    offset, count = (page_number() - 1) * PER_PAGE, shown(PER_PAGE) // PER_PAGE * PER_PAGE
    deepest = engine().searches.limits.results
    try:
        page = engine().searches.page(
            search_id, round, offset, min(count, max(deepest - offset, 1))
        )
    except ConflictError as error:
        search, coverages = engine().searches.get(search_id), engine().searches.methods(search_id)
        answer = render_template("stranded.html", search=search, coverages=coverages, reason=error)
        return answer, HTTPStatus.CONFLICT
    relevant, irrelevant = (
        engine().searches.marked(search_id, round) if page.round.marks_now else ([], [])
    )
    located = [each.id for each in (*relevant, *irrelevant) if page.plan.has_regions]
    return render_template(
        "search.html",
        page=page,
        search=page.search,
        count=count,
        next_page=offset + count < min(page.total, deepest) and (offset + count) // PER_PAGE + 1,
        relevant=relevant,
        irrelevant=irrelevant,
        marked_regions=engine().searches.regions(search_id, located, round) if located else {},
        explains=isinstance(page.plan.main_method, Explains | Locates),
        previews=isinstance(page.plan.main_method, Previews),
    )


@blueprint.get("/compare")
@for_visitors
def compare(search_id: str) -> str:
    answers = engine().searches.compare(search_id, _PER_METHOD)
    problems = {
        name: message_of(each) for name, each in answers.items() if isinstance(each, LookalikeError)
    }
    return render_template(
        "compare.html",
        search=engine().searches.get(search_id),
        answers=answers,
        problems=problems,
        round=request.args.get("round", type=int),
    )


@blueprint.get("/why/<int:picture_id>")
@for_visitors
def why(search_id: str, picture_id: int) -> str:
    round = request.args.get("round", type=int)
    explanation = ExplanationAnswer.of(engine().searches.explain(search_id, picture_id, round))
    back = url_for(".gallery", search_id=search_id, round=round)
    entry = engine().pictures.get(picture_id)
    return render_template("why.html", back=back, entry=entry, explanation=explanation)
