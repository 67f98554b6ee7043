"""This is the one list of methods, which pages, commands, jobs and evaluations all use."""

import logging
import re
from collections.abc import Callable, Container, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from typing import Literal, Self, overload

from lookalike.errors import InvalidInputError
from lookalike.methods.base import Method, Option
from lookalike.methods.contour import Contour
from lookalike.methods.keypoints import Keypoints
from lookalike.methods.legendre import Legendre
from lookalike.methods.neural import ModelStore, Neural
from lookalike.methods.objects import Objects
from lookalike.methods.ocr import Ocr
from lookalike.methods.own import MethodStore
from lookalike.methods.regions import Global, Roi
from lookalike.methods.text import Text

ENTRY_POINT_GROUP = "lookalike.methods"
_NAME = re.compile(r"[a-z][a-z0-9_-]{0,39}")
_OPTION_NAME = re.compile(r"[a-z][a-z0-9_]{0,39}")
# An option becomes a field of a search request and a flag of the command, beside these.
_TAKEN_BY_SEARCHES = frozenset(
    "as_csv as_json collection crop csv drop drop_marks drop_text each everywhere example folder "  # noqa: SIM905
    "help ignore image json method no_rerank options page page_number picture picture_id rerank "
    "avoid drop_avoid round selection text text_weight time top "
    "album camera drop_filters kind label place q rating tag theme taken_from taken_to "
    "words".split()
)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class NamedPlan:
    """A NamedPlan is offered like a method, but searches with the indexes of other methods."""

    name: str
    title: str
    good_for: str
    requires: str
    """The method that a collection is indexed with when this name is asked for."""
    ranks: bool = True


class Registry:
    """A Registry has the methods by name, in the order in which a search prefers them."""

    def __init__(self, built_in: Iterable[Method]) -> None:
        self.built_in = list(built_in)
        self._installed = {method.name: method for method in self.built_in}
        self.method_store: MethodStore | None = None
        """Where the owner's own are, which come last."""
        self.auto = NamedPlan(
            "auto",
            "Best match",
            "most questions: the very picture first, then what looks like it",
            Keypoints.name,
        )
        """It can be named, but isn't listed with the others, since nothing is indexed with it."""
        self._visible_names: Callable[[], Container[str]] | None = None

    def showing_only(self, names: Callable[[], Container[str]]) -> Self:
        """Return a view that has, of the owner's own methods, only those that `names` gives."""
        view = copy(self)
        view._visible_names = names
        return view

    @property
    def own(self) -> list[Method]:
        stored = self.method_store.methods() if self.method_store else []
        if stored and self._visible_names:
            visible = self._visible_names()
            stored = [method for method in stored if method.name in visible]
        return [method for method in stored if method.name not in self._installed]

    @property
    def _methods(self) -> dict[str, Method]:
        return self._installed | {method.name: method for method in self.own}

    def __iter__(self) -> Iterator[Method]:
        return iter(self._methods.values())

    def __contains__(self, name: object) -> bool:
        return name in self._installed or name in self.names

    @overload
    def __getitem__(self, name: Literal["auto"]) -> NamedPlan: ...  # type: ignore[overload-overlap]
    @overload
    def __getitem__(self, name: str) -> Method: ...
    def __getitem__(self, name: str) -> Method | NamedPlan:
        if name == self.auto.name:
            return self.auto
        if method := self._installed.get(name) or self._methods.get(name):
            return method
        choices = ", ".join(self.names)
        raise InvalidInputError(f"No method {name!r} is installed. Choose from {choices}.")

    @property
    def names(self) -> list[str]:
        return [*self._methods, self.auto.name]

    def to_index(self, name: str) -> Method:
        """Return the method that a collection must be indexed with, to be searched by that name."""
        return self[self.auto.requires if name == self.auto.name else name]

    def to_rank(self, name: str) -> Method:
        """Return what `to_index` does, but refuse a method that gives no ranking."""
        if not (method := self.to_index(name)).ranks:
            raise InvalidInputError(
                f"The method {name} reads the text in pictures, and ranks nothing. "
                "Find that text with the filter for words, and choose another method to rank."
            )
        return method

    @property
    def options(self) -> list[Option]:
        """Return the options of all methods, each once."""
        return list({option.name: option for method in self for option in method.options}.values())

    def check_new_name(self, name: str) -> None:
        if not _NAME.fullmatch(name):
            raise InvalidInputError(
                f"A method's name is up to 40 small letters, digits, - and _, not {name!r}."
            )
        if name in self:
            raise InvalidInputError(f"There is already a method named {name}.")

    def add(self, method: Method) -> None:
        self.check_new_name(method.name)
        for option in method.options:
            if option.name in _TAKEN_BY_SEARCHES or not _OPTION_NAME.fullmatch(option.name):
                raise InvalidInputError(f"{method.name} can't name an option {option.name!r}.")
        self._installed[method.name] = method


def installed_methods(
    models: ModelStore | None = None, extra: Iterable[Method | type[Method]] = ()
) -> Registry:
    """Return the built-in methods, then `extra`, then those of other packages."""
    registry = _built_in(models or ModelStore())
    for each in extra:
        registry.add(_instance(each))
    for method in _plug_ins():
        if method.name not in registry:
            registry.add(method)
    return registry


def _built_in(models: ModelStore) -> Registry:
    shapes = Legendre(), Contour()
    slow = Text(models), Keypoints(), Objects(models), Ocr()
    return Registry([Neural(models), Roi(), Global(), *shapes, *slow])


@cache
def _plug_ins() -> list[Method]:
    """Load other packages' methods. A broken one is left out, so that it stops nothing else."""
    sound = _built_in(ModelStore())
    for point in sorted(entry_points(group=ENTRY_POINT_GROUP), key=lambda point: point.name):
        try:
            sound.add(_instance(point.load(), point.name))
        except Exception as error:
            log.warning("The method %s (%s) is left out: %r", point.name, point.value, error)
    return [method for method in sound if method not in sound.built_in]


def _instance(given: object, name: str = "") -> Method:
    try:
        method = given() if isinstance(given, type) else given
    except TypeError as error:
        raise InvalidInputError(f"{given!r} can't be used as a method: {error}") from error
    if not isinstance(method, Method):
        raise InvalidInputError(f"{given!r} is not a lookalike.methods.Method.")
    method.name = method.name or name or type(method).__name__.lower()
    method.title = method.title or method.name.replace("_", " ").capitalize()
    return method
