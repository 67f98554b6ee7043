"""From a question to its pixels and vectors."""

import numpy as np

from lookalike.arrays import Array
from lookalike.catalog import Catalog, features, pictures, thumbnails
from lookalike.catalog.files import content_hash
from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.methods import Method, Options, ReadsText
from lookalike.pictures import WHOLE, Picture
from lookalike.search.question import Example, Question


def data_of(catalog: Catalog, example: Example) -> bytes:
    if example.upload is not None:
        return example.upload
    if example.collection_id is None:
        if data := catalog.queries.read(example.hash):
            return data
        raise NotFoundError("This search's uploaded picture is no longer there. Upload it again.")
    return thumbnails.original_or_thumbnail(catalog, example.collection_id, example.hash)


def picture_of(catalog: Catalog, example: Example) -> Picture:
    return catalog.decode(data_of(catalog, example), example.selection)


def vectors_for(catalog: Catalog, method: Method, question: Question) -> Array:
    """(examples, dimensions); words count as one more example."""
    method.check_options(question.options)
    relevant = {option.name for option in method.options if option.changes_vector}
    options = {name: value for name, value in question.options.items() if name in relevant}
    vectors = [_vector(catalog, method, example, options) for example in question.examples]
    if question.text:
        if not isinstance(method, ReadsText):
            raise InvalidInputError(f"The method {method.name} searches by picture, not by words.")
        vectors.append(method.describe_text(question.text))
    return np.stack(vectors)


def _vector(catalog: Catalog, method: Method, example: Example, options: Options) -> Array:
    if example.collection_id is not None:
        with catalog.reading() as db:
            if not pictures.copies(db, example.collection_id, [example.hash]):
                raise NotFoundError("An example of this search is no longer in its collection.")
    key = features.cache_key(method, example.hash)
    if example.selection == WHOLE and not options:
        with catalog.reading() as db:
            known = features.stored(db, example.hash).get(method.key)
    else:
        known, key = None, f"{key}:{example.selection}:{sorted(options.items())}"
    known = known or catalog.cache.get([key]).get(key)
    if known and features.is_sound(method, known):
        return np.frombuffer(known, method.dtype)
    data = data_of(catalog, example)
    vector = method.vector_of(catalog.decode(data, example.selection), options)
    # A thumbnail that stood in for an offline original must not be taken for it later.
    if example.collection_id is None or content_hash(data) == example.hash:
        catalog.cache.put({key: vector.tobytes()})
    return vector
