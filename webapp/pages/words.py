"""These views answer typed words with the pictures that have them, and those that show them."""

import re
from dataclasses import dataclass, replace
from typing import Any, Self

from flask import Blueprint, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from lookalike.engine import QUOTATION_MARK, Collection, Filters, Query
from lookalike.errors import InvalidInputError, LookalikeError, StorageError
from webapp.access import for_visitors
from webapp.context import engine
from webapp.errors import message_of
from webapp.pages.browsing import usual_order
from webapp.pages.word_methods import importing_into, statuses

blueprint = Blueprint("words", __name__, url_prefix="/find")
_HAVING, _SHOWING = 20, 48
"""How many pictures each section starts with."""


@dataclass(frozen=True)
class Question:
    """A Question is what was typed, with the collections and filters that it keeps to."""

    words: str
    collections: list[Collection]
    """Empty for all."""
    filters: Filters
    """They don't include the words."""
    order: str | None

    @classmethod
    def of_request(cls) -> Self:
        given = request.args
        return cls(
            given.get("q", "").strip(),
            [engine().collections.get(name) for name in dict.fromkeys(given.getlist("collection"))],
            Filters.of(**{name: given.get(name) for name in vars(Filters()) if name != "q"}),
            given.get("order") or None,
        )

    @property
    def names(self) -> list[str] | None:
        return [each.name for each in self.collections] or None

    @property
    def is_phrase(self) -> bool:
        return re.split(QUOTATION_MARK, self.words) == ["", self.words[1:-1], ""]

    @property
    def description(self) -> str:
        """Return the words without quotation marks, or nothing if they are one exact phrase."""
        return "" if self.is_phrase else " ".join(re.sub(QUOTATION_MARK, " ", self.words).split())

    def address(self, endpoint: str = "words.answers", **changes: Any) -> str:
        asked: dict[str, Any] = {
            "q": self.words or None,
            "collection": self.names,
            "order": self.order,
        }
        asked |= self.filters.given | changes
        return url_for(endpoint, **asked)

    @property
    def browsing_address(self) -> str:
        if len(self.collections) == 1:
            name = self.collections[0].name
            return self.address("browsing.collection", name=name, collection=None)
        return self.address("browsing.everything")


@blueprint.get("")
@for_visitors
def answers() -> ResponseReturnValue:
    """Render the page without the pictures that show the words, so that it waits for no model."""
    question = Question.of_request()
    if not question.words:
        return redirect(question.browsing_address)
    among = question.collections or engine().collections.all()
    is_importing, progress = bool(importing_into(among)), statuses(among)
    if not question.description:
        progress.pop("descriptions", None)
    jobs = [job for status in progress.values() for job in status.jobs]
    listing, problem = None, ""
    try:
        filters = Filters.of(**replace(question.filters, q=question.words).given)
        order = question.order or usual_order(filters)
        listing = engine().pictures.listing(
            question.names, _HAVING, order=order, filters=filters.given
        )
    except InvalidInputError as error:  # A description may have more words than the filter takes.
        problem = str(error)
    return render_template(
        "words.html",
        question=question,
        among=among,
        listing=listing,
        problem=problem,
        statuses=progress,
        is_live=is_importing or any(job.is_running for job in jobs),
        health=engine().jobs.health() if any(job.waiting for job in jobs) else None,
    )


@blueprint.get("/showing")
@for_visitors
def showing() -> str:
    """Render the section of the pictures that show the words."""
    question, page, problem = Question.of_request(), None, ""
    try:
        query, filters = Query(text=question.description), question.filters.given
        page = engine().searches.preview(
            query, question.names, method=None, top=_SHOWING, **filters
        )
    except StorageError:
        raise
    except LookalikeError as error:
        problem = message_of(error)
    return render_template("parts/showing.html", question=question, page=page, problem=problem)
