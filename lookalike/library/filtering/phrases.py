"""This module reads the filter `q`, and finds where a text has its words and exact phrases."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

from lookalike.library.filtering import words

BARRIER = "\f"
"""No phrase runs across it. It parts pages, frames and fields."""
QUOTATION_MARK = '["“”„‟«»「」『』\uff02]'
_GAP = r"[^\p{L}\p{Nl}\d\f]"


@dataclass(frozen=True)
class Phrase:
    """A Phrase is some whole words in their order, with only spaces or punctuation between."""

    words: tuple[str, ...]

    def is_in(self, folded: str, *, is_recognised: bool = False) -> bool:
        """Tell whether a text from `words.fold` has it."""
        return bool(self.pattern(is_recognised=is_recognised).search(folded))

    def pattern(self, *, is_recognised: bool) -> Any:
        """Return its regular expression. Recognised text may lack the spaces between words."""
        return self._patterns[is_recognised]

    @cached_property
    def _patterns(self) -> list[Any]:
        return [words.compiled(self._source(is_loose)) for is_loose in (False, True)]

    def _source(self, is_loose: bool) -> str:
        source = _start(self.words[0]) + _spelt(self.words[0])
        for before, word in pairwise(self.words):
            kind = words.characters_like(word)
            is_parted = kind and kind == words.characters_like(before)
            needs_gap = is_parted and (word.isdecimal() or not is_loose)
            source += _GAP + ("++" if needs_gap else "*+") + _spelt(word)
        return source + (f"(?!{kind})" if (kind := words.characters_like(self.words[-1])) else "")


@dataclass(frozen=True)
class Wanted:
    """This is what the filter `q` asks for."""

    words: tuple[str, ...]
    """Those outside quotation marks, as `words.to_look_up` gives them."""
    phrases: tuple[Phrase, ...]

    @classmethod
    def parse(cls, q: str) -> Self:
        """Read a filter. A short code is a phrase too, and an unclosed quote is ignored."""
        pieces = re.split(QUOTATION_MARK, q)
        unquoted = " ".join([*pieces[:-1:2], pieces[-1]]).split()
        together = [*pieces[1:-1:2], *filter(_is_short_code, unquoted)]
        quoted = (tuple(words.in_order(each)) for each in together)
        plain = words.to_look_up(" ".join(each for each in unquoted if each not in together))
        return cls(tuple(plain), tuple(Phrase(each) for each in dict.fromkeys(quoted) if each))

    def __len__(self) -> int:
        return len(self.words) + len(self.phrases)

    def count_in(self, text: str, *, is_recognised: bool) -> int:
        """Return how many of its words and phrases a text has."""
        folded = words.fold(words.with_lost_spaces(text) if is_recognised else text)
        return sum(bool(each.search(folded)) for each in self._patterns(is_recognised))

    def spans_in(self, text: str) -> list[tuple[int, int]]:
        """Return where each match in recognised text starts and stops. None overlap."""
        # Folding changes lengths, so each letter is folded by itself, with its marks.
        letters = [(words.fold(m[0]), m.span()) for m in words.compiled(r"\X").finditer(text)]
        if lost := {m.start() for m in words.compiled(words.LOST_SPACE).finditer(text)}:
            parted = [(" " * (span[0] in lost) + folded, span) for folded, span in letters]
            letters += [(BARRIER, (0, 0)), *parted]
        origins = [span for folded, span in letters for _ in folded]
        whole, spans = "".join(folded for folded, _ in letters), list[tuple[int, int]]()
        matches = (m for each in self._patterns(True) for m in each.finditer(whole))
        for start, stop in sorted(
            (origins[m.start()][0], origins[m.end() - 1][1]) for m in matches
        ):
            if spans and start <= spans[-1][1]:
                spans[-1] = spans[-1][0], max(stop, spans[-1][1])
            else:
                spans.append((start, stop))
        return spans

    def _patterns(self, is_recognised: bool) -> Iterator[Any]:
        for word in self.words:
            # A number is also found without its leading zeros.
            if words.is_short(word):
                yield words.compiled(_start(word) + "0*" * word.isdecimal() + _spelt(word))
            else:
                within = words.SEPARATOR if word.isdecimal() else r"['\u2019]"
                yield words.compiled(_spelt(word, f"{within}?"))
        yield from (each.pattern(is_recognised=is_recognised) for each in self.phrases)


def _start(word: str) -> str:
    return f"(?<!{kind})" if (kind := words.characters_like(word)) else ""


def _spelt(word: str, within: str = "") -> str:
    """Return a pattern for a word, which may be split across two lines, or by what is `within`."""
    wrap = "" if word.isdecimal() else r"(?:-\n)?" if words.characters_like(word) else r"\n?"
    return (wrap + within).join(word)


def _is_short_code(typed: str) -> bool:
    """Tell whether it is like B7 or 9.00, whose parts would each be found almost anywhere."""
    parts = words.in_order(typed)
    return len(parts) > 1 and all(map(words.is_short, parts)) and any(map(str.isdecimal, parts))
