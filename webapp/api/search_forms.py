"""These forms are what the search calls take."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import ConfigDict, Field, StrictInt, StringConstraints, create_model

from lookalike.engine import MAX_EXAMPLES, MAX_MARKS, MAX_PICTURES, TOP, Example, Query
from lookalike.errors import InvalidInputError
from lookalike.methods import installed_methods
from lookalike.pictures import Position, Selection
from webapp.api.forms import Body, FiltersForm, Form, PositionForm, Upload
from webapp.context import engine

_OPTION_FIELDS: dict[str, Any] = {
    option.name: (float | None, Field(None, description=option.help))
    for option in installed_methods().options
}
if TYPE_CHECKING:
    _WithOptions = Form
else:
    _WithOptions = create_model("OptionsForm", __base__=Form, **_OPTION_FIELDS)


class OptionsForm(_WithOptions):
    """This form takes the options of every method, even of one that was handed to the engine."""

    model_config = ConfigDict(extra="allow")

    @property
    def options(self) -> dict[str, float]:
        extra, known = self.model_extra or {}, {each.name for each in engine().methods.options}
        options = self.model_dump(include=set(_OPTION_FIELDS), exclude_none=True)
        for name, value in extra.items():
            if name not in known:
                raise InvalidInputError(f"{name}: There is no such field.")
            try:
                options[name] = float(value)
            except (TypeError, ValueError):
                raise InvalidInputError(f"{name}: Send a number.") from None
        return options


class SearchForm(OptionsForm, FiltersForm, PositionForm):
    model_config = ConfigDict(extra="allow")

    image: list[Upload] = Field([], max_length=MAX_EXAMPLES)
    picture_id: list[int] = Field([], max_length=MAX_PICTURES)
    album: int | None = Field(None, description="Its pictures are the examples.")
    text: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    avoid: str | None = Field(None, description="Things not to show, with commas between them.")
    text_weight: float | None = Field(None, description="Of text beside pictures, from 0 to 1.")
    method: str | None = None
    rerank: bool | None = Field(
        None, description="Re-rank the results by their neighbours. By default, only contour does."
    )
    top: int = TOP
    crop: str | None = Field(None, description="left,top,right,bottom in fractions of the picture.")
    ignore: list[str] = Field([], description="Boxes, as for crop.")

    @property
    def selection(self) -> Selection:
        return Selection.parse(self.crop, self.ignore)

    def query(self) -> Query:
        options = self.options
        return Query(self.examples(), self.text, options, self.rerank, self.avoid, self.text_weight)

    def examples(self) -> tuple[Example, ...]:
        time, page = self.time, self.page
        if Position.of(time, page) and not (self.picture_id or self.image):
            raise InvalidInputError("A time or a page goes with a picture_id or an image.")
        chosen = [engine().pictures.example(each, time=time, page=page) for each in self.picture_id]
        chosen += engine().albums.examples(self.album) if self.album is not None else []
        uploaded = [
            Example.of_upload(file.read(), file.filename or "").at(time, page)
            for file in self.image
        ]
        return tuple(example.selecting(self.selection) for example in uploaded + chosen)


class ScopedSearchForm(SearchForm):
    collection: list[str] = Field([], description="By default, all.")


class NewSearchForm(ScopedSearchForm):
    quick: bool = Field(
        False, description="Use only the method that would rank for `auto`, and confirm nothing."
    )


class RevisionForm(SearchForm):
    """This form adds pictures to a search's. Marks carry over, `rerank` does too with
    the same method, and options don't."""

    collection: list[str] = Field([], description="Without a method, their own best answers.")
    everywhere: bool = Field(False, description="Search every collection.")
    folder: str | None = Field(None, description="Search this folder instead; / is all of them.")
    drop_filters: bool = Field(False, description="Keep only the filters that are sent now.")
    round: int | None = Field(None, description="Take this round's marks, not the current one's.")
    drop_marks: bool = Field(False, description="Leave the marks behind.")
    example: int | None = Field(None, description="Give this example the crop and ignored boxes.")
    drop: int | None = Field(None, description="Leave this example out.")
    drop_avoid: bool = Field(False, description="Avoid nothing any more.")
    drop_text: bool = Field(False, description="Leave the search's words out.")


class RoundQuery(Form):
    round: int | None = Field(None, description="By default, the current one.")


class PageQuery(RoundQuery):
    offset: int = 0
    top: int = TOP


class ExampleQuery(Form):
    side: int = Field(1600, ge=64, le=1600, description="At most so many pixels.")


class ComparisonQuery(Form):
    top: int = TOP


class Feedback(Body):
    relevant: list[StrictInt] = Field([], description="Picture ids.")
    irrelevant: list[StrictInt] = Field([], description="Picture ids.")
    top: int = TOP
    round: int | None = Field(None, description="Build on this round, not the current one.")


class MarkedPosition(Body):
    time: float | None = None
    page: int | None = None


class Clicks(Body):
    marks: dict[int, bool | None] = Field(description="By picture id; null takes a mark back.")
    positions: dict[int, MarkedPosition] = Field(
        {},
        max_length=MAX_MARKS,
        description="The frame or page that a mark stands for. By default, it is its result's.",
    )
    round: int | None = None


class Moves(Body):
    regions: dict[int, tuple[float, float, float, float] | None] = Field(
        max_length=MAX_MARKS,
        description="By picture id: left, top, right and bottom. null leaves it to the method.",
    )
    round: int | None = None


class Keeping(Body):
    kept: bool | None = Field(None, description="It may be left out with a name, which keeps it.")
    name: str | None = Field(None, description="An empty one takes its name away.")
