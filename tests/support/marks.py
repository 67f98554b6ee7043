"""Further variants of slow scenarios, which `make test-slow ARGS="-m thorough"` runs."""

import pytest


def thorough(*values):
    return pytest.param(*values, marks=pytest.mark.thorough)


def chiefly_on(database):
    (other,) = {"sqlite", "postgresql"} - {database}
    return pytest.mark.parametrize("database_url", [database, thorough(other)], indirect=True)
