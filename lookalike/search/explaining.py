"""Why a picture matched a search, and what the method sees of a query."""

from dataclasses import replace

from lookalike.arrays import Array
from lookalike.catalog import Catalog, lookup, thumbnails
from lookalike.errors import ConflictError
from lookalike.methods import Explains, Explanation, Options, Previews
from lookalike.methods.keypoints import Keypoints
from lookalike.pictures import WHOLE
from lookalike.search.encoding import picture_of
from lookalike.search.limits import limits_of
from lookalike.search.stored import Search


def explain(catalog: Catalog, search: Search, picture_id: int, *, for_visitor: bool) -> Explanation:
    """With several examples, the shares are their mean and the drawings are of the nearest."""
    method = catalog.methods[search.method]
    if not isinstance(method, Explains) or not search.query.examples:
        raise ConflictError(f"The method {method.name} has no steps to show.")
    limits_of(catalog).check_examples(search.query)
    with catalog.reading() as db:
        entry = lookup.get(db, picture_id)
    data = thumbnails.original_or_thumbnail(catalog, entry.collection_id, entry.hash)
    match = catalog.decode(data, WHOLE, method.side)
    query, by_number = search.query, {}
    for number in set(query.first_numbers):
        example = query.examples[number]
        picture = picture_of(catalog, example, method.query_side, for_visitor=for_visitor)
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
    catalog: Catalog, search: Search, number: int, options: Options, *, for_visitor: bool
) -> Array:
    method = catalog.methods[search.method]
    if not isinstance(method, Previews):
        raise ConflictError(f"The method {method.name} has no preview.")
    method.check_options(options)
    example = search.query.example(number)
    return method.preview(
        picture_of(catalog, example, method.side, for_visitor=for_visitor), options
    )
