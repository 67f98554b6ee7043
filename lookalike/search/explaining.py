"""Why a picture matched a search, and what the method sees of a query."""

from dataclasses import replace

from lookalike.arrays import Array
from lookalike.catalog import Catalog, pictures, thumbnails
from lookalike.errors import ConflictError
from lookalike.methods import Explains, Options, Previews
from lookalike.methods.explanation import Explanation
from lookalike.search.describing import picture_of
from lookalike.search.stored import Search


def explain(catalog: Catalog, search: Search, picture_id: int) -> Explanation:
    """With several examples, the shares are their mean and the drawings are of the nearest."""
    method = catalog.methods[search.method]
    if not isinstance(method, Explains):
        raise ConflictError(f"The method {method.name} has no steps to show.")
    with catalog.reading() as db:
        entry = pictures.get(db, picture_id)
    match = catalog.decode(
        thumbnails.original_or_thumbnail(catalog, entry.collection_id, entry.hash)
    )
    every = [
        method.explain(picture_of(catalog, example), match, search.question.options)
        for example in search.question.examples
    ]
    nearest = min(every, key=lambda each: each.distance)
    shares = {
        part: sum(each.shares[part] for each in every) / len(every) for part in nearest.shares
    }
    return replace(nearest, shares=shares)


def preview(catalog: Catalog, search: Search, number: int, options: Options) -> Array:
    method = catalog.methods[search.method]
    if not isinstance(method, Previews):
        raise ConflictError(f"The method {method.name} has no preview.")
    method.check_options(options)
    return method.preview(picture_of(catalog, search.question.example(number)), options)
