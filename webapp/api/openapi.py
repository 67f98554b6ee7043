"""Validation, and the OpenAPI document that Spectree derives from the same annotations."""

from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from typing import Any, NoReturn, cast, get_type_hints

import flask
from flask import Blueprint, Request
from pydantic import BaseModel, ValidationError
from spectree import Response, SecurityScheme, SpecTree
from spectree.model_adapter.pydantic_adapter import PydanticModelAdapter
from spectree.models import SecureType, SecuritySchemeData
from werkzeug.exceptions import UnsupportedMediaType

from lookalike.errors import InvalidInputError
from webapp.access import for_visitors
from webapp.answers.common import ErrorAnswer

_FORMS = {"multipart/form-data", "application/x-www-form-urlencoded"}
_BEARER = SecuritySchemeData(type=SecureType.HTTP, scheme="bearer")


class _Adapter(PydanticModelAdapter):
    def validation_errors(self, err: ValidationError) -> Any:
        """Spectree writes these as JSON before any hook runs, and an input may be a file."""
        return err.errors(include_context=False, include_input=False)


class _SpecTree(SpecTree):
    """Writing every model's schema would be a fifth of the start-up, so it waits for a reader."""

    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._unwritten: list[tuple[Any, Any]] = []

    def _add_model(self, model: Any, mode: Any = "validation") -> str:
        self._unwritten.append((model, mode))
        return self.naming_strategy(model)

    def _generate_spec(self) -> dict[str, Any]:
        for model, mode in self._unwritten:
            super()._add_model(model, mode)
        return super()._generate_spec()


blueprint = Blueprint("api_openapi", __name__)
_spec = _SpecTree(
    "flask",
    title="Lookalike",
    version=version("lookalike"),
    model_adapter=_Adapter(),
    mode="strict",
    annotations=True,
    validation_error_status=400,
    validation_error_model=ErrorAnswer,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _parent, child: child,
    security_schemes=[SecurityScheme(name="password", data=_BEARER)],
    security={"password": []},
)


def endpoint(view: Callable[..., BaseModel | flask.Response]) -> Callable[..., flask.Response]:
    """Parameters named `form`, `json` and `query` are validated; the return type is the answer."""
    hints = get_type_hints(view)

    def refuse_invalid(request: Request, _response: Any, error: Exception | None, *_: Any) -> None:
        if "form" in hints and request.mimetype not in _FORMS:
            raise UnsupportedMediaType("Send the fields as multipart/form-data.")
        if (
            "json" in hints
            and (request.content_length or request.mimetype in _FORMS)
            and not isinstance(request.get_json(silent=True), dict)
        ):
            raise InvalidInputError("The body must be a JSON object, sent as application/json.")
        for name in request.files if "form" in hints else ():
            if any(request.form.getlist(name)):  # Spectree would drop the text without a word.
                raise InvalidInputError(f"{name}: Send either text or a file, not both.")
        if isinstance(error, ValidationError):
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:5]
            )
            raise InvalidInputError(" ".join(faults))

    answer = hints["return"] if issubclass(hints["return"], BaseModel) else None
    errors = dict.fromkeys(["HTTP_401", "HTTP_404", "HTTP_409"], ErrorAnswer)
    tag = view.__module__.rpartition(".")[2]
    answers = Response(HTTP_200=answer, **errors)
    validate = _spec.validate(resp=answers, before=refuse_invalid, tags=[tag])
    return cast(Callable[..., flask.Response], validate(view if answer else _unbuffered(view)))


def _unbuffered(view: Callable[..., Any]) -> Callable[..., NoReturn]:
    """Spectree reads a returned response into memory. A raised one goes straight to Flask."""

    @wraps(view)
    def raising(**arguments: Any) -> NoReturn:
        flask.abort(view(**arguments))

    return raising


@blueprint.get("/openapi.json")
@for_visitors
def document() -> dict[str, Any]:
    return dict(_spec.spec)
