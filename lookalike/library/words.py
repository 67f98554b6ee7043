"""These functions find pictures by words, with the database's full-text index.

Texts are split here and not by the database, so that SQLite and PostgreSQL find the same.
"""

import re
import unicodedata
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, Select, and_, column, func, select, table, text

from lookalike.library.tables import pictures

_IDEOGRAPHS = "\u3040-\u30ff\u3400-\u9fff"
# "DSCN0025" is two words. Scripts without spaces have a word for each character.
_WORD = re.compile(rf"[{_IDEOGRAPHS}]|\d{{1,60}}|[^\W\d_{_IDEOGRAPHS}]{{1,60}}")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})
_MAX_WORDS = 10_000
_COMMON = 5000
_FTS = table("words", column("rowid"), column("words"))
_GIN = "array_to_tsvector(string_to_array(btrim(words), ' '))"


def split(words: str) -> list[str]:
    """Return a text's distinct words, without capitals or accents."""
    if not (folded := words.casefold()).isascii():
        apart = unicodedata.normalize("NFKD", folded.translate(_PLAIN_LETTERS)).casefold()
        folded = "".join(char for char in apart if unicodedata.category(char)[0] != "M")
    return list(dict.fromkeys(_WORD.findall(folded)))


def indexed(*texts: str) -> str:
    """Return the value for the column `words`. A number is also there without leading zeros."""
    words = split(" ".join(texts))[:_MAX_WORDS]
    bare = (word.lstrip("0") for word in words if word[0] == "0")
    return "".join(f" {word}" for word in dict.fromkeys([*words, *filter(None, bare)]))


def start_with(words: Sequence[str]) -> ColumnElement[bool]:
    """Return a test, which uses no index, that each word starts one of a picture's words."""
    return and_(*(pictures.c.words.contains(f" {word}") for word in words))


def look_up(db: Connection, words: Sequence[str]) -> Select[int]:
    """Select the ids of at least the pictures that pass `start_with`.

    A common word is left to that test, since the index would list all of its pictures first.
    """
    rare = [word for word in words if _count(db, word) < _COMMON] if words[1:] else words
    return _matching(db, rare or words, as_prefixes=True)


def _count(db: Connection, word: str) -> int:
    some = _matching(db, [word], as_prefixes=False).limit(_COMMON).subquery()
    return db.scalar(select(func.count()).select_from(some)) or 0


def _matching(db: Connection, words: Sequence[str], *, as_prefixes: bool) -> Select[int]:
    """Select the ids of the pictures that have all the words, from the full-text index.

    Words hold only letters and digits, so none can be taken for an operator.
    """
    if db.dialect.name == "sqlite":
        query = " ".join(f'"{word}"' + "*" * as_prefixes for word in words)
        return select(_FTS.c.rowid).where(_FTS.c.words.op("MATCH")(query))
    query = " & ".join(f"'{word}'" + ":*" * as_prefixes for word in words)
    is_match = text(f"{_GIN} @@ CAST(:query AS tsquery)").bindparams(query=query)
    return select(pictures.alias().c.id).where(is_match)
