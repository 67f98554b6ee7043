"""Asking the publishers' models, which run under transformers in an environment of their own."""

import pickle
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lookalike.arrays import Array
from lookalike.methods.neural.store import Model

_PYTHON = Path(__file__).parents[1] / ".venv-reference/bin/python"
_SCRIPT = Path(__file__).with_name("reference_process.py")


@contextmanager
def reference(model: Model) -> Iterator[Callable[[Array | str], Any]]:
    """Yields a function from pixels to their features, or from words to (ids, embedding)."""
    command = [str(_PYTHON), "-I", str(_SCRIPT), model.repository, model.revision]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def ask(question: Array | str) -> Any:
            assert process.stdin is not None
            assert process.stdout is not None
            pickle.dump(question, process.stdin)
            process.stdin.flush()
            return pickle.load(process.stdout)

        yield ask
