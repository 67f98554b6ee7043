"""The examples in the manual."""

import re

from tests.support.needs import ROOT


def example(page, name):
    """The block of code that starts with that file name as a comment."""
    text = (ROOT / "docs" / page).read_text()
    return re.search(rf"```\w+\n(# {re.escape(name)}\n.*?)```", text, re.DOTALL)[1]
