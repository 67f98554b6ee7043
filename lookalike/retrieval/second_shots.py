"""This module tells second shots from copies by the camera's clock, since pixels often can't."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache

from lookalike.derived.content import StoredContent
from lookalike.errors import LookalikeError
from lookalike.library import items
from lookalike.media.metadata import Shot
from lookalike.methods.keypoints import Likeness, Match
from lookalike.storage.backend import Backend


def told_apart(
    backend: Backend, matches: Mapping[int, Match], shot_of: Callable[[int], Shot]
) -> dict[int, Match]:
    """Return the matches, by content, with the second shots no longer called the same picture.

    `shot_of` reads an example, given its number.
    """
    examples = {
        content: match.example
        for content, match in matches.items()
        if match.likeness != Likeness.FORM and match.example is not None
        if not match.position  # A still from a video has a later time than the video.
    }
    with backend.reading() as db:
        stored = items.shots_of(db, examples)
    found, shot_of = dict(matches), cache(shot_of)
    for hash, shot in stored.items():
        content = items.id_of(hash)
        if shot.is_known and _is_second_shot(backend, hash, shot, shot_of(examples[content])):
            found[content] = replace(found[content], likeness=Likeness.SCENE, is_second_shot=True)
    return found


def _is_second_shot(backend: Backend, hash: str, stored: Shot, example: Shot) -> bool:
    if example.fraction and stored.seconds_from(example) < 1:  # Only the file has its fraction.
        with suppress(LookalikeError):
            if isinstance(file := StoredContent(backend, hash).file, bytes):
                stored = backend.decoders.read_shot(file)
    return stored.is_other_than(example)
