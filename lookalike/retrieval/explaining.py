"""Why a picture matched a search, and what the method sees of a query."""

from dataclasses import replace

from lookalike.arrays import Array
from lookalike.derived import thumbnails
from lookalike.errors import ConflictError
from lookalike.library import lookup
from lookalike.methods import Explains, Explanation, Options, Previews
from lookalike.methods.keypoints import Keypoints
from lookalike.pictures import WHOLE
from lookalike.retrieval.encoding import picture_of
from lookalike.retrieval.limits import limits_of
from lookalike.searches.stored import Search
from lookalike.storage.backend import Backend


def explain(backend: Backend, search: Search, picture_id: int, *, for_visitor: bool) -> Explanation:
    """With several examples, the shares are their mean and the drawings are of the nearest."""
    method = backend.methods[search.method]
    if not isinstance(method, Explains) or not search.query.examples:
        raise ConflictError(f"The method {method.name} has no steps to show.")
    limits_of(backend).check_examples(search.query)
    with backend.reading() as db:
        entry = lookup.get(db, picture_id)
    data = thumbnails.original_or_thumbnail(backend, entry.collection_id, entry.hash)
    match = backend.decode(data, WHOLE, method.side)
    query, by_number = search.query, {}
    for number in set(query.first_numbers):
        example = query.examples[number]
        picture = picture_of(backend, example, method.query_side, for_visitor=for_visitor)
        by_number[number] = method.explain(picture, match, query.options)
    every = [by_number[number] for number in query.first_numbers]
    nearest = min(every, key=lambda each: each.distance)
    if isinstance(method, Keypoints):  # A match is with one example alone.
        return nearest
    shares = {
        part: sum(each.shares[part] for each in every) / len(every) for part in nearest.shares
    }
    return replace(nearest, shares=shares)


def preview(
    backend: Backend, search: Search, number: int, options: Options, *, for_visitor: bool
) -> Array:
    method = backend.methods[search.method]
    if not isinstance(method, Previews):
        raise ConflictError(f"The method {method.name} has no preview.")
    method.check_options(options)
    example = search.query.example(number)
    return method.preview(
        picture_of(backend, example, method.side, for_visitor=for_visitor), options
    )
