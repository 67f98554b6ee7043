"""What the search calls take."""

from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field, StrictInt, StringConstraints, create_model

from lookalike.catalog import pictures
from lookalike.methods import built_in_methods
from lookalike.pictures import Selection
from lookalike.search.question import MAX_EXAMPLES, Example
from lookalike.search.searcher import TOP
from webapp.api.forms import Body, Form, Upload
from webapp.context import reading

_OPTION_FIELDS: dict[str, Any] = {
    option.name: (float | None, Field(None, description=option.help))
    for option in built_in_methods().options
}
if TYPE_CHECKING:
    _WithOptions = Form
else:
    _WithOptions = create_model("OptionsForm", __base__=Form, **_OPTION_FIELDS)


class OptionsForm(_WithOptions):
    @property
    def options(self) -> dict[str, float]:
        return self.model_dump(include=set(_OPTION_FIELDS), exclude_none=True)


class SearchForm(OptionsForm):
    image: list[Upload] = Field([], max_length=MAX_EXAMPLES)
    picture_id: list[int] = Field([], max_length=MAX_EXAMPLES)
    text: Annotated[str, StringConstraints(strip_whitespace=True)] | None = None
    method: str | None = None
    top: int = TOP
    crop: str | None = Field(None, description="left,top,right,bottom in fractions of the picture.")
    ignore: list[str] = Field([], description="Boxes, as for crop.")

    @property
    def selection(self) -> Selection:
        return Selection.parse(self.crop, self.ignore)

    def examples(self) -> tuple[Example, ...]:
        with reading() as db:
            chosen = [Example.of_picture(pictures.get(db, number)) for number in self.picture_id]
        uploaded = [Example.of_upload(file.read(), file.filename or "") for file in self.image]
        return tuple(example.selecting(self.selection) for example in uploaded + chosen)


class RevisionForm(SearchForm):
    """Pictures are added to the search's own. Options are not inherited."""

    collection: str | None = Field(None, description="Without a method, its own best answers.")
    example: int | None = Field(None, description="Give this example the crop and ignored boxes.")
    drop: int | None = Field(None, description="Leave this example out.")
    drop_text: bool = Field(False, description="Leave the search's words out.")


class RoundQuery(Form):
    round: int | None = Field(None, description="By default, the current one.")


class PageQuery(RoundQuery):
    offset: int = 0
    top: int = TOP


class ComparisonQuery(Form):
    top: int = TOP


class Feedback(Body):
    relevant: list[StrictInt] = Field([], description="Picture ids.")
    irrelevant: list[StrictInt] = Field([], description="Picture ids.")
    top: int = TOP
    round: int | None = Field(None, description="Build on this round, not the current one.")


class Clicks(Body):
    marks: dict[int, bool | None] = Field(description="By picture id; null takes a mark back.")
    round: int | None = None


class Keeping(Body):
    kept: bool
