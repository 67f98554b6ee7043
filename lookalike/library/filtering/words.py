"""These functions split texts of any script into words, without capitals or accents.

Where a script has no spaces, a whole run of its characters is one word, whose middle can be found.
"""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Bopomofo}\p{Hangul}\p{Yi}\p{Tibetan}\p{Line_Break=SA}"
)
# "DSCN0025" is two words.
_WORD = (
    rf"\d+|(?:[[{_UNSPACED}]&&[\p{{L}}\p{{Nl}}]]\p{{M}}*)+|(?:[\p{{L}}--[{_UNSPACED}]]\p{{M}}*)+"
)
# People leave these out as they type: accents, and the vowels of Hebrew and Arabic. The marks that
# make й and ї, and those of every other script, change the word.
_OPTIONAL_MARKS = (
    r"(?!(?<=[\u0438\u0443])\u0306|(?<=\u0456)\u0308)"
    r"[[\p{M}&&[\u0300-\u036f\u0590-\u06ff]]\u0640[\p{Default_Ignorable_Code_Point}--\u200b]]"
)
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"}
    # Arabic's teh marbuta is often typed as heh, and its yeh without dots. Persian keyboards have
    # their own yeh and kaf.
    | {"\u0629": "\u0647", "\u0649": "\u064a", "\u06cc": "\u064a", "\u06a9": "\u0643"}
)
_BREAK_IN_RUN = rf"(?<=[{_UNSPACED}])\n(?=[{_UNSPACED}])"
_HYPHENATED = r"(?<![\p{L}\p{M}])[\p{L}\p{M}]++(?:-\n[\p{L}\p{M}]++)+"
LOST_SPACE = r"(?<=\p{Ll})(?=\p{Lu})"
"""Where recognised text may lack a space, as in "FlightLH4417"."""
_GROUPED = r"(?<!\d)\d{1,4}(?:[,.'\u2019 ]\d{3,4})+(?!\d)|\p{L}+(?:['\u2019]\p{L}{2,})+"
"""People type 1,249, 020 7946 0958 and O'Brien without what lies between their parts."""
SEPARATOR = r"[,.'\u2019 ]"
_PART = 12
"""A longer word is looked up in parts of this length, which bounds the suffixes that are stored."""


@lru_cache(maxsize=256)
def compiled(pattern: str) -> Any:
    import regex  # noqa: PLC0415  (slow to import, and most searches have no words)

    return regex.compile(pattern, regex.VERSION1)


def fold(text: str) -> str:
    """Return a text without capitals or accents."""
    if (folded := text.casefold()).isascii():
        return folded
    apart = unicodedata.normalize("NFKD", folded).casefold().translate(_PLAIN_LETTERS)
    return unicodedata.normalize("NFC", compiled(_OPTIONAL_MARKS).sub("", apart))


def in_order(text: str) -> list[str]:
    """Return all of a text's words."""
    return list(compiled(_WORD).findall(fold(text)))


def split(text: str) -> list[str]:
    """Return a text's distinct words."""
    return list(dict.fromkeys(in_order(text)))


def with_lost_spaces(recognised: str) -> str:
    """Return recognised text, and after a form feed the same with the spaces that it may lack."""
    parted = compiled(LOST_SPACE).sub(" ", recognised) if recognised else ""
    return recognised if parted == recognised else f"{recognised}\f{parted}"


def to_index(texts: Iterable[str]) -> list[str]:
    """Return the words to find a picture by.

    A number is also there without leading zeros, and a word that two lines share is there whole.
    So is a number in groups, or a word with an apostrophe.
    """
    if "\n" in (text := " ".join(texts)):
        text = compiled(_BREAK_IN_RUN).sub("", text)
        text += " " + " ".join(compiled(_HYPHENATED).findall(text)).replace("-\n", "")
    grouped = (compiled(SEPARATOR).sub("", each) for each in compiled(_GROUPED).findall(text))
    text = " ".join([text, *grouped])
    words = [part for word in split(text) for part in _parts(word, 2 * _PART)]
    bare = (word.lstrip("0") for word in words if word[0] == "0")
    return list(dict.fromkeys([*words, *filter(None, bare)]))


def to_look_up(text: str) -> list[str]:
    """Return the words that a picture must have. Each lies whole within an indexed word."""
    return [part for word in split(text) for part in _parts(word, _PART)]


def characters_like(word: str) -> str:
    """Return a pattern for what would make a word longer. A script without spaces has none."""
    if _is_unspaced(word):
        return ""
    return r"\d" if word.isdecimal() else rf"[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]"


def is_indexed_whole(word: str) -> bool:
    """Tell whether a text with this very word has it as a term, which no other word gives."""
    return len(word) < 2 * _PART and not _is_unspaced(word)


def is_short(word: str) -> bool:
    """Tell whether a typed word is looked up among the `prefixes`, and not among the `suffixes`."""
    return len(word) < _least_length(word)


def prefixes(word: str) -> set[str]:
    """Return the short words that find this one: its first letters, or else any character."""
    return set(word) if _is_unspaced(word) else {word[:1], word[:2]}


def suffixes(word: str) -> set[str]:
    return {word[at : at + _PART] for at in range(len(word) - _least_length(word) + 1)}


def _least_length(word: str) -> int:
    return 2 if _is_unspaced(word) else 3


def _is_unspaced(word: str) -> bool:
    return not word.isascii() and bool(compiled(f"[{_UNSPACED}]").match(word))


def _parts(word: str, length: int) -> Iterator[str]:
    """Yield a word in parts of this length, which overlap by half."""
    for at in range(0, len(word) - length, length // 2):
        yield word[at : at + length]
    yield word[-length:]
