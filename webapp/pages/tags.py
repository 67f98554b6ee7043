"""These views list the tags, and teach one."""

from flask import Blueprint, render_template, request

from lookalike.engine import Question, marks_needed
from lookalike.errors import ConflictError, NotFoundError, UnavailableError
from webapp.context import engine
from webapp.pages.frame import shown

blueprint = Blueprint("tags", __name__, url_prefix="/tags")
_PER_PAGE = 80
_COVER_PICTURES = 6


@blueprint.get("")
def overview() -> str:
    tags = engine().tags
    covers = {each: tags.pictures(each.name, limit=_COVER_PICTURES) for each in tags.all()}
    positions = {each: tags.positions(each.name, entries) for each, entries in covers.items()}
    return render_template("tags/overview.html", covers=covers, positions=positions)


@blueprint.get("/<name>")
def tag(name: str) -> str:
    """Render its questions, or with `show`, one of its lists of pictures."""
    tags, which, count, problem = engine().tags, request.args.get("show"), shown(_PER_PAGE), ""
    found, questions = tags.get(name), list[Question]()
    entries = tags.pictures(name, which, count, request.args.get("after", 0, int)) if which else []
    try:
        questions = [] if which else tags.questions(name)
    except (ConflictError, NotFoundError, UnavailableError) as error:
        problem = str(error)
    return render_template(
        "tags/tag.html",
        tag=found,
        tag_marks=tags.marks(name),
        needed=marks_needed(found.relevant, found.irrelevant),
        which=which,
        entries=entries,
        positions=tags.positions(name, entries),
        questions=questions,
        problem=problem,
        count=count,
    )
