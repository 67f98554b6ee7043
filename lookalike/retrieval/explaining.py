"""These functions say why a picture matched a query, and show what a method sees of one."""

from collections.abc import Mapping
from dataclasses import replace

from lookalike.arrays import Array
from lookalike.derived import thumbnails
from lookalike.errors import ConflictError
from lookalike.library import items
from lookalike.library.items import Item
from lookalike.methods import Explains, Explanation, Locates, Method, Options, Previews
from lookalike.pictures import Bitmap, Selection
from lookalike.retrieval.encoding import encode, picture_of
from lookalike.retrieval.limits import limits_of
from lookalike.retrieval.query import Example, Query
from lookalike.storage.backend import Backend

_OF_SEVERAL = (
    "The distance is the mean over your examples. The drawings and tables are of the nearest one."
)
_FROM_SOURCE = "The distance is from the picture that your example was confirmed to come from."


def explain(
    backend: Backend,
    method: Method,
    query: Query,
    item: Item,
    sources: Mapping[int, int],
) -> Explanation:
    """Return the method's account of an item's distance from the query.

    `sources` has, by number, the contents that the ranking used in place of examples.
    """
    if not isinstance(method, Explains | Locates) or not query.examples:
        raise ConflictError(f"The method {method.name} has no steps to show.")
    limits_of(backend).check_examples(query)
    with backend.reading() as db:
        hashes = items.hashes_of(db, sources.values())

    def stored(each: Item) -> Bitmap:
        data = thumbnails.original_or_thumbnail(backend, None, each.content, each.position)
        return backend.decode(data, Selection(each.box), method.side)

    def example(number: int) -> Bitmap:
        if hash := hashes.get(sources.get(number, 0)):
            return stored(items.whole(hash))
        return picture_of(backend, query.examples[number], method.query_side)

    match, numbers = stored(item), query.first_numbers
    if isinstance(method, Locates):
        features = encode(backend, method, query)
        by_number = {n: method.explain_query(features[n], example(n), match) for n in set(numbers)}
    else:
        by_number = {n: method.explain(example(n), match, query.options) for n in set(numbers)}
    every = [by_number[number] for number in numbers]
    nearest = min(every, key=lambda each: each.distance)
    shares, notes = nearest.shares, [_FROM_SOURCE] if hashes else []
    if every[1:] and not method.confirms_matches:  # A match is with one example alone.
        shares = {part: sum(each.shares[part] for each in every) / len(every) for part in shares}
        notes.append(_OF_SEVERAL)
    return replace(nearest, shares=shares, method=method.name, notes=(*nearest.notes, *notes))


def preview(backend: Backend, method: Method, example: Example, options: Options) -> Array:
    if not isinstance(method, Previews):
        raise ConflictError(f"The method {method.name} has no preview.")
    method.check_options(options)
    return method.preview(picture_of(backend, example, method.side), options)
