"""These functions turn a query into its pixels, its features and its probes."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial

import numpy as np

from lookalike.arrays import Array
from lookalike.derived import features, thumbnails
from lookalike.errors import (
    InvalidInputError,
    LookalikeError,
    NotFoundError,
    TooLargeError,
    UnavailableError,
)
from lookalike.library import items, lookup, picture_files
from lookalike.media.decoding import Encoded
from lookalike.media.metadata import Shot
from lookalike.media.sequences import FrameRef
from lookalike.methods import Locates, Method, Options
from lookalike.methods import features as codec
from lookalike.methods.keypoints.probe import ENOUGH_POINTS, SIDE, Probe
from lookalike.pictures import Bitmap
from lookalike.retrieval.limits import limits_of
from lookalike.retrieval.plan import Plan
from lookalike.retrieval.query import MAX_EXAMPLES, Example, Query
from lookalike.storage.backend import Backend
from lookalike.storage.files import content_hash

_CLIP_FRAMES = 4
_UNSTATED_SECONDS, _FADE_SECONDS = 2, 0.3


def data_of(backend: Backend, example: Example) -> Encoded:
    """Return what to decode. Only the owner gets a kept search's copy of a hidden picture."""
    example = _permitted(backend, example)

    def positioned(data: bytes) -> Encoded:
        return FrameRef(data, example.position) if example.position else data

    if example.upload is not None:
        return positioned(example.upload)
    if example.collection_id is None:
        if data := backend.queries.read(example.hash):
            return positioned(data)
        raise NotFoundError("This search's uploaded picture is no longer there. Upload it again.")
    is_visible = _is_visible(backend, example)
    if is_visible and (own := picture_files.encoded(backend, None, example.hash, example.position)):
        return own
    if is_visible or not backend.for_visitor:
        if data := backend.queries.read(example.hash):
            return positioned(data)
        if example.copy_hash and (data := backend.queries.read(example.copy_hash)):
            return data
    if is_visible:
        return thumbnails.read_at(backend, example.hash, example.position)
    raise NotFoundError("An example of this search is no longer in any collection.")


def picture_of(backend: Backend, example: Example, side: int) -> Bitmap:
    return backend.decode(data_of(backend, example), example.selection, side)


def shot_of(backend: Backend, example: Example) -> Shot:
    """Return an example's camera and time, from its file or, if that is offline, the catalogue."""
    with suppress(LookalikeError):
        data = data_of(backend, example)
        if not isinstance(data, bytes):
            return Shot()
        if (shot := backend.decoders.read_shot(data)).is_known or example.collection_id is None:
            return shot
        with backend.reading() as db:
            return items.shots_of(db, [items.id_of(example.hash)]).get(example.hash, shot)
    return Shot()


def encode(backend: Backend, method: Method, query: Query) -> list[Array]:
    """Return the features of each example, and then of each of the query's descriptions."""
    relevant = {option.name for option in method.options if option.changes_vector}
    options = {name: value for name, value in query.options.items() if name in relevant}
    limits_of(backend).check_examples(query)
    encoded: list[Array] = []
    for example, first in zip(query.examples, query.first_numbers, strict=True):
        if first < len(encoded):
            encoded.append(encoded[first])
            continue
        with _naming(example, query):
            encoded.append(_encode(backend, method, example, options))
    return [*encoded, *(codec.describe_text(method, each) for each in query.descriptions)]


def probes(backend: Backend, plan: Plan, query: Query) -> dict[int, Probe]:
    """Return each different example, by its number, in the form in which matches are confirmed."""
    limits_of(backend).check_examples(query)
    found, numbers = {}, sorted(set(query.first_numbers))
    most = min(limits_of(backend).examples, MAX_EXAMPLES) // max(len(numbers), 1)
    try:
        for number in numbers:
            with _naming(example := query.examples[number], query):
                found[number] = probe_of(backend, example, frames=min(most, _CLIP_FRAMES))
    except NotFoundError:
        if plan.ranking:  # That method still has the example's features.
            return {}
        raise
    return found


def part_features(backend: Backend, plan: Plan, query: Query) -> list[Array]:
    """Return the examples' features for the plan's locating method, if that can describe them."""
    with suppress(InvalidInputError, NotFoundError, UnavailableError):
        if plan.locating:
            return encode(backend, plan.locating.method, query)
    return []


def probe_of(backend: Backend, example: Example, side: int = SIDE, frames: int = 1) -> Probe:
    """Return an example's probe. That of a whole video has up to so many `frames` of it."""
    read = partial(picture_of, backend, example)
    probe = Probe.of(picture := read(side)).with_larger(read)
    if picture.time is None or not example.is_whole:
        return probe
    clip, end = {picture.time: probe}, picture.duration or picture.time + _UNSTATED_SECONDS
    for time in np.linspace(picture.time, max(end - _FADE_SECONDS, picture.time), frames)[1:]:
        with suppress(InvalidInputError):  # The clip may be cut off, or shorter than guessed.
            frame = example.at(time=round(float(time), 3))
            if len((other := probe_of(backend, frame, side)).points) >= ENOUGH_POINTS:
                clip.setdefault(round(float(time), 3), other)
    return replace(probe, clip=clip)


@contextmanager
def _naming(example: Example, query: Query) -> Iterator[None]:
    """Make an error name the example that it is about, if there are several."""
    try:
        yield
    except (InvalidInputError, TooLargeError) as error:
        if query.examples[1:] and example.name:
            error.args = (f"{example.name}: {error}",)
        raise


def _permitted(backend: Backend, example: Example) -> Example:
    """Return the example without its frame or page, if this visitor may not see those."""
    if example.collection_id is None or not example.position:
        return example
    is_permitted = picture_files.permitted(backend, example.hash, example.position)
    return example if is_permitted else example.at()


def _is_visible(backend: Backend, example: Example) -> bool:
    with backend.reading() as db:
        return bool(lookup.copies(db, None, [example.hash]))


def _encode(backend: Backend, method: Method, example: Example, options: Options) -> Array:
    example = _permitted(backend, example)
    if example.collection_id is not None and not _is_visible(backend, example):
        data_of(backend, example)  # Its features may outlive it.
    key = features.cache_key(method, example.hash)
    if example.is_whole and not options and not isinstance(method, Locates):
        with backend.reading() as db:
            known = features.of_contents(db, method, [example.hash]).get(example.hash)
    else:
        known, key = (
            None,
            f"{key}:{example.selection}:{example.position!r}:{sorted(options.items())}",
        )
    known = known or backend.cache.get([key]).get(key)
    if known and len(batch := codec.from_bytes(method, [known])[1]):
        return batch[0]
    data = data_of(backend, example)
    read = partial(backend.decode, data)
    described = codec.describe_query(method, read, example.selection, options)
    # A thumbnail that stood in for an offline original must not be taken for it later.
    if (
        example.collection_id is None
        or isinstance(data, FrameRef)
        or content_hash(data) == example.hash
    ):
        backend.cache.put({key: described.tobytes()})
    return described
