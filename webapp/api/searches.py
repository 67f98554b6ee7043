"""These endpoints search and refine."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from flask import Blueprint, Response

from lookalike.engine import Query, sides_of
from lookalike.errors import InvalidInputError, LookalikeError
from lookalike.media import encode_png
from lookalike.pictures import Box, Position
from webapp import downloads
from webapp.access import for_visitors, takes_up_to
from webapp.answers.common import Done
from webapp.answers.pictures import PictureAnswer
from webapp.answers.searches import (
    ComparisonAnswer,
    ExplanationAnswer,
    MarkedAnswer,
    MarksAnswer,
    MethodRow,
    PreviewAnswer,
    RegionsAnswer,
    SearchAnswer,
)
from webapp.api.openapi import endpoint
from webapp.api.search_forms import (
    Clicks,
    ComparisonQuery,
    ExampleQuery,
    Feedback,
    Keeping,
    Moves,
    NewSearchForm,
    OptionsForm,
    PageQuery,
    RevisionForm,
    RoundQuery,
    ScopedSearchForm,
    SearchForm,
)
from webapp.context import engine
from webapp.errors import message_of

blueprint = Blueprint("api_searches", __name__)
_takes_pictures = takes_up_to(lambda settings: settings.max_query_bytes)


def _start(form: SearchForm, names: Sequence[str] | None, *, quick: bool = False) -> SearchAnswer:
    page = engine().searches.start(
        form.query(), names, method=form.method, top=form.top, quick=quick, **form.filters
    )
    return SearchAnswer.of(page)


@blueprint.post("/searches")
@for_visitors
@_takes_pictures
@endpoint
def start_anywhere(form: NewSearchForm) -> SearchAnswer:
    """Search several collections, or all."""
    return _start(form, form.collection or None, quick=form.quick)


@blueprint.post("/previews")
@for_visitors
@_takes_pictures
@endpoint
def preview(form: ScopedSearchForm) -> PreviewAnswer:
    """Return the first results of a search, which isn't stored."""
    page = engine().searches.preview(
        form.query(), form.collection or None, method=form.method, top=form.top, **form.filters
    )
    return PreviewAnswer(**dict(SearchAnswer.of(page)))


@blueprint.post("/collections/<name>/searches")
@for_visitors
@_takes_pictures
@endpoint
def start(name: str, form: SearchForm) -> SearchAnswer:
    """Search by uploaded pictures, by pictures of any collection, or by words."""
    return _start(form, [name])


@blueprint.post("/searches/<search_id>/revisions")
@for_visitors
@_takes_pictures
@endpoint
def revise(search_id: str, form: RevisionForm) -> SearchAnswer:
    """Start a new search from this one's examples, without uploading them again."""
    options, search = form.options, engine().searches.get(search_id)
    old, keeps_method = search.query, form.method in {None, search.method}
    rerank = old.rerank if form.rerank is None and keeps_method else form.rerank
    text = form.text or (None if form.drop_text else old.text)
    avoid = form.avoid or (None if form.drop_avoid else old.avoid)
    weight = old.text_weight if form.text_weight is None else form.text_weight
    query = Query((*old.examples, *form.examples()), text, options, rerank, avoid, weight)
    if form.example is not None:
        query = query.with_selection(form.example, form.selection)
    elif (form.crop or form.ignore) and not (form.image or form.picture_id):
        query = replace(query, examples=[each.selecting(form.selection) for each in old.examples])
    if form.drop is not None:
        query = query.without(form.drop)
    changes: dict[str, Any] = {"method": form.method} if form.method else {}
    if form.collection or form.everywhere:
        changes |= {"collections": form.collection or None, "method": form.method}
    changes |= dict.fromkeys(search.scope.filters.given if form.drop_filters else ()) | form.filters
    page = engine().searches.revise(
        search_id, query, round=form.round, keep_marks=not form.drop_marks, top=form.top, **changes
    )
    return SearchAnswer.of(page)


@blueprint.get("/searches/<search_id>")
@for_visitors
@endpoint
def page(search_id: str, query: PageQuery) -> SearchAnswer:
    """Return a page of results."""
    return SearchAnswer.of(engine().searches.page(search_id, **query.model_dump()))


@blueprint.post("/searches/<search_id>/feedback")
@for_visitors
@endpoint
def refine(search_id: str, json: Feedback) -> SearchAnswer:
    """Add marks, and rank the unmarked pictures again."""
    return SearchAnswer.of(engine().searches.refine(search_id, **json.model_dump()))


@blueprint.patch("/searches/<search_id>/marks")
@for_visitors
@endpoint
def mark(search_id: str, json: Clicks) -> MarkedAnswer:
    """Remember marks for the next round, without ranking again."""
    positions = {id: Position(each.time, each.page) for id, each in json.positions.items()}
    search_id = engine().searches.mark(search_id, json.marks, json.round, positions=positions)
    return MarkedAnswer(id=search_id)


@blueprint.patch("/searches/<search_id>/regions")
@for_visitors
@endpoint
def move_regions(search_id: str, json: Moves) -> RegionsAnswer:
    """Say where the object is in some pictures, so that their marks count for that part."""
    boxes = {id: Box(*sides) if sides else None for id, sides in json.regions.items()}
    search_id = engine().searches.move_regions(search_id, boxes, json.round)
    found = engine().searches.regions(search_id, boxes, json.round)
    return RegionsAnswer(id=search_id, regions={id: sides_of(box) for id, box in found.items()})


@blueprint.get("/searches/<search_id>/marks")
@for_visitors
@endpoint
def marks(search_id: str, query: RoundQuery) -> MarksAnswer:
    """Return the marks so far."""
    relevant, irrelevant = engine().searches.marked(search_id, query.round)
    return MarksAnswer(
        relevant=list(map(PictureAnswer.of, relevant)),
        irrelevant=list(map(PictureAnswer.of, irrelevant)),
    )


@blueprint.post("/searches/<search_id>/undo")
@for_visitors
@endpoint
def undo(search_id: str, query: RoundQuery) -> SearchAnswer:
    """Go back one round."""
    return SearchAnswer.of(engine().searches.undo(search_id, query.round))


@blueprint.post("/searches/<search_id>/restart")
@for_visitors
@endpoint
def start_over(search_id: str) -> SearchAnswer:
    """Go back to the first results, with no marks."""
    return SearchAnswer.of(engine().searches.start_over(search_id))


@blueprint.post("/searches/<search_id>/refresh")
@for_visitors
@endpoint
def refresh(search_id: str, query: RoundQuery) -> SearchAnswer:
    """Rank a round again, with the pictures that have arrived since. Its marks stay."""
    return SearchAnswer.of(engine().searches.refresh(search_id, query.round))


@blueprint.patch("/searches/<search_id>")
@endpoint
def keep(search_id: str, json: Keeping) -> Done:
    """Keep a search from expiring, name it, or let it go."""
    if json.kept is None and json.name is None:
        raise InvalidInputError("Send the field kept, the field name, or both.")
    engine().searches.keep(search_id, kept=json.kept is not False, name=json.name)
    return Done()


@blueprint.get("/searches/<search_id>/comparison")
@for_visitors
@endpoint
def compare(search_id: str, query: ComparisonQuery) -> ComparisonAnswer:
    """Put the same query to each method of the scope."""
    rows = [
        MethodRow(method=name, results=[], error=message_of(answer))
        if isinstance(answer, LookalikeError)
        else MethodRow(method=name, results=SearchAnswer.of(answer).results, error=None)
        for name, answer in engine().searches.compare(search_id, query.top).items()
    ]
    return ComparisonAnswer(methods=rows)


@blueprint.get("/searches/<search_id>/explanations/<int:picture_id>")
@for_visitors
@endpoint
def explain(search_id: str, picture_id: int, query: RoundQuery) -> ExplanationAnswer:
    """Say why a picture lies at its distance."""
    return ExplanationAnswer.of(engine().searches.explain(search_id, picture_id, query.round))


@blueprint.get("/searches/<search_id>/examples/<int:number>.jpg")
@for_visitors
@endpoint
def example(search_id: str, number: int, query: ExampleQuery) -> Response:
    """Return an example, whole."""
    return downloads.image(engine().searches.example(search_id, number, query.side), lasting=True)


@blueprint.get("/searches/<search_id>/examples/<int:number>/seen.png")
@for_visitors
@endpoint
def seen(search_id: str, number: int, query: OptionsForm) -> Response:
    """Return what the method would see of an example with these options."""
    pixels = engine().searches.method_preview(search_id, number, query.options)
    return downloads.image(encode_png(pixels), "image/png", lasting=True)


@blueprint.get("/searches/<search_id>/results.csv")
@for_visitors
@endpoint
def results_csv(search_id: str, query: PageQuery) -> Response:
    """Return results for a spreadsheet."""
    shown = engine().searches.page(search_id, **query.model_dump())
    return downloads.named_file(engine().searches.to_csv(shown), "results.csv", "text/csv")


@blueprint.get("/searches/<search_id>/relevant.zip")
@for_visitors
@endpoint
def relevant_zip(search_id: str, query: RoundQuery) -> Response:
    """Return the pictures marked relevant. Visitors get thumbnails."""
    chunks = engine().searches.relevant_zip(search_id, query.round)
    return downloads.streamed_file(chunks, "relevant.zip", "application/zip")
