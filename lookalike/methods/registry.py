"""The one list of methods. Pages, commands, jobs and evaluations all learn of them here."""

from collections.abc import Iterable, Iterator

from lookalike.errors import InvalidInputError
from lookalike.methods.base import Method, Option
from lookalike.methods.legendre import Legendre
from lookalike.methods.neural import ModelStore, Neural, Text
from lookalike.methods.regions import Global, Roi


class Registry:
    """Methods by name, in order of preference: a search takes the first that its collection has."""

    def __init__(self, methods: Iterable[Method]) -> None:
        self._methods = {method.name: method for method in methods}

    def __iter__(self) -> Iterator[Method]:
        return iter(self._methods.values())

    @property
    def options(self) -> list[Option]:
        """Those of all methods, each once."""
        return list({option.name: option for method in self for option in method.options}.values())

    def __getitem__(self, name: str) -> Method:
        if name not in self._methods:
            choices = ", ".join(self._methods)
            raise InvalidInputError(f"There is no method {name!r}. Choose from {choices}.")
        return self._methods[name]


def built_in_methods(models: ModelStore | None = None) -> Registry:
    models = models or ModelStore()
    return Registry([Neural(models), Roi(), Global(), Legendre(), Text(models)])
