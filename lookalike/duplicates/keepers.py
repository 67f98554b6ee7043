"""This module decides which files of a group to keep, and why.

The files are put in order of preference. A file is spare only if one kept file holds everything
that it holds.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from lookalike.duplicates import advantages, preferred_folder
from lookalike.duplicates.decisions import Choices
from lookalike.duplicates.files import File, is_same_view
from lookalike.library.lookup import Entry
from lookalike.media.traits import Encoding

_MAX_COMPARED = 20
"""A file is compared with at most so many others, so that huge groups stay quick."""
_SOUNDS_SPARE = re.compile(r"\b(backups?|copy|copies|old|trash|tmp|temp)\b", re.IGNORECASE)
_FIRST_KEEPERS_WORDS = {
    advantages.MORE_SCENE: "It shows the whole picture.",
    advantages.MORE_PIXELS: "It has the most pixels.",
}


@dataclass(frozen=True)
class Kept:
    """This is a file to keep, with the reason."""

    picture: Entry
    reason: str


@dataclass(frozen=True)
class Spare:
    """A spare is a file that holds nothing that its keeper lacks."""

    picture: Entry
    keeper: Entry
    freed: int
    """In bytes. A hard link, or a copy that Lookalike stores, frees none."""
    is_accepted: bool


class Planner:
    """A Planner divides one group's files into those to keep and those that are spare."""

    def __init__(self, files: Sequence[File], choices: Choices, preferred: str) -> None:
        self._choices, self._preferred = choices, preferred
        self._files = self._in_order(files)
        self._records = {file: file.entry.fields for file in files}

    def plan(self) -> tuple[list[Kept], list[Spare]]:
        kept, keepers = self._unsurpassed(), dict[File, File]()
        first = set(kept)
        for file in (each for each in self._files if each not in first):
            if keeper := self._keeper_of(file, kept):
                keepers[file] = keeper
                # The keeper inherits this record, which the next spare's must then agree with.
                self._records[keeper] = file.entry.fields | self._records[keeper]
            else:
                kept.append(file)
        spares = [
            Spare(file.entry, keeper.entry, file.freed, self._is_accepted(file, keeper))
            for file, keeper in keepers.items()
        ]
        return [Kept(file.entry, self._reason(file, kept)) for file in kept], spares

    def _unsurpassed(self) -> list[File]:
        """Return the files that no other can stand in for. The owner's favourites always stay."""
        kept: list[File] = []
        for file in self._files:
            if not self._keeper_of(file, kept):
                kept[:_MAX_COMPARED] = [
                    each
                    for each in kept[:_MAX_COMPARED]
                    if self._favour(each) < self._favour(file) or any(self._advantages(each, file))
                ]
                kept.append(file)
        return kept

    def _keeper_of(self, file: File, kept: Sequence[File]) -> File | None:
        identical = [each for each in kept[_MAX_COMPARED:] if each.entry.hash == file.entry.hash]
        candidates = [*kept[:_MAX_COMPARED], *identical[:_MAX_COMPARED]]
        candidates.sort(key=lambda each: not self._is_accepted(file, each))
        return next((each for each in candidates if not any(self._advantages(file, each))), None)

    def _advantages(self, file: File, keeper: File) -> Iterator[str]:
        if obstacle := advantages.obstacle(file):
            yield obstacle
            return
        if not self._choices.was_chosen_over(keeper.entry, file.entry):
            yield from advantages.in_pixels(file, keeper)
        yield from advantages.in_metadata(file, keeper, self._records[keeper])

    def _is_accepted(self, file: File, keeper: File) -> bool:
        return (file.entry.id, keeper.entry.id) in self._choices.accepted

    def _favour(self, file: File) -> tuple[int, bool]:
        """Return what the owner has said for the file; the lower, the better."""
        choice = self._choices.chosen.get(file.entry.id)
        return int(choice.inherited) if choice else 2, not self._is_preferred(file.entry)

    def _is_preferred(self, entry: Entry) -> bool:
        return preferred_folder.holds(self._preferred, entry)

    def _in_order(self, files: Sequence[File]) -> list[File]:
        agreed = self._choices.agreed_keepers
        contents = list({file.entry.hash: file for file in files}.values())
        densest = sorted(contents, key=lambda each: -each.member.density)[:_MAX_COMPARED]
        enlarged = {
            large.entry.hash
            for large in densest
            if any(advantages.enlarges(large, small) for small in densest)
        }

        least_canvas = min(map(advantages.canvas, contents))

        def preference(file: File) -> tuple[object, ...]:
            entry, traits, view = file.entry, file.traits, file.member.view or 1
            quality = (
                (
                    not traits.has_camera_data,
                    not traits.has_colour,
                    advantages.canvas(file) > advantages.WIDER_CANVAS * least_canvas,
                    entry.hash in enlarged,
                    -round(file.member.density / densest[0].member.density, 2),
                    list(Encoding).index(Encoding(traits.encoding)),
                    traits.quantisation or 0,
                )
                if traits
                else (True,) * 5
            )
            return (
                self._favour(file),
                -(1 if is_same_view(view) else view),
                quality,
                entry.id not in agreed,
                -entry.width * entry.height,
                -entry.size,
                (not file.is_readable, entry.stored, file.is_link),
                (bool(_SOUNDS_SPARE.search(entry.path)), len(entry.name), entry.path),
                entry.id,
            )

        return sorted(files, key=preference)

    def _reason(self, file: File, kept: Sequence[File]) -> str:
        if file.entry.id in self._choices.chosen and file is kept[0]:
            return "You chose it."
        others = [each for each in kept[:_MAX_COMPARED] if each is not file]
        if file is not kept[0]:  # Against the kept file that comes nearest to holding it all.
            found = (list(self._advantages(file, each)) for each in others)
            words = min(filter(None, found), key=len, default=[])
        else:
            others = [each for each in self._files[:_MAX_COMPARED] if each is not file]
            reasons = chain.from_iterable(self._advantages(file, each) for each in others)
            words = [_FIRST_KEEPERS_WORDS.get(each, each) for each in dict.fromkeys(reasons)][:3]
        if self._is_preferred(file.entry) and (file is kept[0] or not words):
            words.insert(0, "It is in the preferred folder.")
        if words:
            return " ".join(words)
        if all(each.entry.hash == file.entry.hash for each in self._files):
            return "They are identical files."
        return "It has everything that the spare files have."
