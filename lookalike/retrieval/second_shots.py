"""This module tells second shots from copies by the camera's clock, since pixels often can't."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

from lookalike.derived.content import StoredContent
from lookalike.errors import LookalikeError
from lookalike.library import items
from lookalike.media.metadata import Shot, read_shot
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
        if match.likeness == Likeness.PICTURE and match.example is not None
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
    if example.taken.startswith(f"{stored.taken}."):  # Only the file has fractions of a second.
        with suppress(LookalikeError):
            if not isinstance(file := StoredContent(backend, hash).mapped, Path):
                stored = read_shot(file)
    return stored.is_in_series_with(example)
