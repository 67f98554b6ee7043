"""This module validates API calls, and derives the OpenAPI document from the same annotations."""

from collections.abc import Callable
from functools import cache, wraps
from importlib.metadata import version
from typing import Any, get_origin, get_type_hints

from flask import Blueprint, Flask, Response, current_app, request
from pydantic import BaseModel, ValidationError
from werkzeug.exceptions import UnsupportedMediaType

from lookalike.errors import InvalidInputError
from webapp.access import for_visitors
from webapp.answers.common import ErrorAnswer

_FORMS = {"multipart/form-data", "application/x-www-form-urlencoded"}

blueprint = Blueprint("api_openapi", __name__)


def _query(model: type[BaseModel]) -> dict[str, Any]:
    lists = {
        name for name, each in model.model_fields.items() if get_origin(each.annotation) is list
    }
    return {
        name: values if name in lists or len(values) > 1 else values[0]
        for name, values in request.args.lists()
    }


def _json(_model: type[BaseModel]) -> dict[str, Any]:
    sent = request.get_json(silent=True)
    if isinstance(sent, dict):
        return sent
    if request.content_length or request.mimetype in _FORMS:
        raise InvalidInputError("The body must be a JSON object, sent as application/json.")
    return {}


def _form(_model: type[BaseModel]) -> dict[str, Any]:
    if request.mimetype not in _FORMS:
        raise UnsupportedMediaType("Send the fields as multipart/form-data.")
    for name in request.files:
        if any(request.form.getlist(name)):
            raise InvalidInputError(f"{name}: Send either text or a file, not both.")
    return dict([*request.form.lists(), *request.files.lists()])


_READERS = {"query": _query, "json": _json, "form": _form}


def endpoint(view: Callable[..., BaseModel | Response]) -> Callable[..., Response]:
    """Validate the view's parameters `query`, `json` and `form`, and send its answer as JSON."""
    hints = get_type_hints(view)

    @wraps(view)
    def validating(**arguments: Any) -> Response:
        try:
            for name, read in _READERS.items():
                if model := hints.get(name):
                    arguments[name] = model.model_validate(read(model))
        except ValidationError as error:
            faults = (
                f"{'.'.join(map(str, each['loc']))}: {each['msg']}." for each in error.errors()[:5]
            )
            raise InvalidInputError(" ".join(faults)) from None
        answer = view(**arguments)
        if isinstance(answer, Response):
            return answer
        return Response(answer.model_dump_json(), mimetype="application/json")

    vars(validating)["answer_type"] = hints["return"]
    return validating


@blueprint.get("/openapi.json")
@for_visitors
@cache
def document() -> dict[str, Any]:
    import spectree  # noqa: PLC0415  (with the schemas, it would be a fifth of the start-up)

    bearer = {"type": "http", "scheme": "bearer"}
    spec = spectree.SpecTree(
        "flask",
        title="Lookalike",
        version=version("lookalike"),
        validation_error_status=400,
        validation_error_model=ErrorAnswer,
        naming_strategy=lambda model: model.__name__,
        nested_naming_strategy=lambda _parent, child: child,
        security_schemes=[{"name": "password", "data": bearer}],
        security={"password": []},
    )
    errors = dict.fromkeys(["HTTP_401", "HTTP_404", "HTTP_409"], ErrorAnswer)
    described = Flask(__name__)  # Spectree reads an app whose views it has decorated.
    for rule in current_app.url_map.iter_rules():
        view = current_app.view_functions[rule.endpoint]
        if answer := getattr(view, "answer_type", None):
            answers = spectree.Response(HTTP_200=None if answer is Response else answer, **errors)
            describe = spec.validate(resp=answers, tags=[view.__module__.rpartition(".")[2]])
            described.add_url_rule(
                rule.rule, str(rule) + rule.endpoint, describe(view), methods=rule.methods
            )
    with described.app_context():
        return dict(spec.spec)
