"""Searching and refining."""

from flask import Blueprint, Response

from lookalike.catalog import collections
from lookalike.errors import LookalikeError
from lookalike.pictures import encode_png, preview
from lookalike.search import describing, explaining, exports
from lookalike.search.question import Question
from lookalike.search.results import Page
from webapp import downloads
from webapp.access import for_visitors, is_owner, takes_up_to
from webapp.answers import (
    ComparisonAnswer,
    Done,
    ExplanationAnswer,
    MarkedAnswer,
    MarksAnswer,
    MethodRow,
    PictureAnswer,
    SearchAnswer,
)
from webapp.api.openapi import endpoint
from webapp.api.search_forms import (
    Clicks,
    ComparisonQuery,
    Feedback,
    Keeping,
    OptionsForm,
    PageQuery,
    RevisionForm,
    RoundQuery,
    SearchForm,
)
from webapp.context import catalog, reading, searcher
from webapp.errors import message_of

blueprint = Blueprint("api_searches", __name__)
_takes_pictures = takes_up_to(lambda settings: settings.max_query_bytes)


def _answer(page: Page) -> SearchAnswer:
    return SearchAnswer.of(page, for_owner=is_owner())


def _changeable(search_id: str) -> str:
    return search_id if is_owner() else searcher().open_to_visitor(search_id)


@blueprint.post("/collections/<name>/searches")
@for_visitors
@_takes_pictures
@endpoint
def start(name: str, form: SearchForm) -> SearchAnswer:
    """Search by uploaded pictures, by pictures of any collection, or by words."""
    question = Question(form.examples(), form.text, form.options)
    return _answer(
        searcher().start(name, question, form.method, form.top, by_visitor=not is_owner())
    )


@blueprint.post("/searches/<search_id>/revisions")
@for_visitors
@_takes_pictures
@endpoint
def revise(search_id: str, form: RevisionForm) -> SearchAnswer:
    """Start a new search from this one's examples, without uploading them again."""
    search = searcher().get(search_id)
    old = search.question
    text = form.text or (None if form.drop_text else old.text)
    question = Question(old.examples + form.examples(), text, form.options)
    if form.example is not None:
        question = question.with_selection(form.example, form.selection)
    if form.drop is not None:
        question = question.without(form.drop)
    with reading() as db:
        name = form.collection or collections.by_id(db, search.collection_id).name
    method = form.method or (None if form.collection else search.method)
    return _answer(searcher().start(name, question, method, form.top, by_visitor=not is_owner()))


@blueprint.get("/searches/<search_id>")
@for_visitors
@endpoint
def page(search_id: str, query: PageQuery) -> SearchAnswer:
    """A page of results."""
    return _answer(searcher().page(search_id, query.round, query.offset, query.top))


@blueprint.post("/searches/<search_id>/feedback")
@for_visitors
@endpoint
def refine(search_id: str, json: Feedback) -> SearchAnswer:
    """Add marks, and rank the unmarked pictures again."""
    marks = json.relevant, json.irrelevant
    return _answer(
        searcher().refine(_changeable(search_id), *marks, round=json.round, top=json.top)
    )


@blueprint.patch("/searches/<search_id>/marks")
@for_visitors
@endpoint
def mark(search_id: str, json: Clicks) -> MarkedAnswer:
    """Remember marks for the next round, without ranking again."""
    searcher().mark(search_id := _changeable(search_id), json.round, json.marks)
    return MarkedAnswer(id=search_id)


@blueprint.get("/searches/<search_id>/marks")
@for_visitors
@endpoint
def marks(search_id: str, query: RoundQuery) -> MarksAnswer:
    """The marks so far."""
    relevant, irrelevant = searcher().marked(search_id, query.round)
    return MarksAnswer(
        relevant=PictureAnswer.of_each(relevant, for_owner=is_owner()),
        irrelevant=PictureAnswer.of_each(irrelevant, for_owner=is_owner()),
    )


@blueprint.post("/searches/<search_id>/undo")
@for_visitors
@endpoint
def undo(search_id: str, query: RoundQuery) -> SearchAnswer:
    """Go back one round."""
    searcher().undo(search_id := _changeable(search_id), query.round)
    return _answer(searcher().page(search_id))


@blueprint.post("/searches/<search_id>/restart")
@for_visitors
@endpoint
def start_over(search_id: str) -> SearchAnswer:
    """Go back to the first results, with no marks."""
    searcher().start_over(search_id := _changeable(search_id))
    return _answer(searcher().page(search_id))


@blueprint.patch("/searches/<search_id>")
@endpoint
def keep(search_id: str, json: Keeping) -> Done:
    """Keep a search from expiring, or let it go."""
    searcher().keep(search_id, kept=json.kept)
    return Done()


@blueprint.get("/searches/<search_id>/comparison")
@for_visitors
@endpoint
def compare(search_id: str, query: ComparisonQuery) -> ComparisonAnswer:
    """The same question, put to each of the collection's methods."""
    rows = [
        MethodRow(method=name, results=[], error=message_of(answer))
        if isinstance(answer, LookalikeError)
        else MethodRow(method=name, results=_answer(answer).results, error=None)
        for name, answer in searcher().compare(search_id, query.top).items()
    ]
    return ComparisonAnswer(methods=rows)


@blueprint.get("/searches/<search_id>/explanations/<int:picture_id>")
@for_visitors
@endpoint
def explain(search_id: str, picture_id: int) -> ExplanationAnswer:
    """Why a picture lies at its distance."""
    return ExplanationAnswer.of(
        explaining.explain(catalog(), searcher().get(search_id), picture_id)
    )


@blueprint.get("/searches/<search_id>/examples/<int:number>.jpg")
@for_visitors
@endpoint
def example(search_id: str, number: int) -> Response:
    """An example, whole."""
    data = describing.data_of(catalog(), searcher().get(search_id).question.example(number))
    return downloads.image(preview(data, catalog().decode), lasting=True)


@blueprint.get("/searches/<search_id>/examples/<int:number>/seen.png")
@for_visitors
@endpoint
def seen(search_id: str, number: int, query: OptionsForm) -> Response:
    """What the method would see of an example with these options."""
    pixels = explaining.preview(catalog(), searcher().get(search_id), number, query.options)
    return downloads.image(encode_png(pixels), "image/png", lasting=True)


@blueprint.get("/searches/<search_id>/results.csv")
@for_visitors
@endpoint
def results_csv(search_id: str, query: PageQuery) -> Response:
    """Results for a spreadsheet."""
    shown = searcher().page(search_id, query.round, query.offset, query.top)
    return downloads.named_file(
        exports.results_csv(shown, with_sources=is_owner()), "results.csv", "text/csv"
    )


@blueprint.get("/searches/<search_id>/relevant.zip")
@for_visitors
@endpoint
def relevant_zip(search_id: str, query: RoundQuery) -> Response:
    """The pictures marked relevant. Visitors get thumbnails."""
    relevant, _ = searcher().marked(search_id, query.round)
    chunks = exports.zip_of(catalog(), relevant, originals=is_owner())
    return downloads.streamed_file(chunks, "relevant.zip", "application/zip")
