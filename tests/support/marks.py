"""Further variants of slow scenarios, which `make test ARGS="-m thorough"` runs."""

import pytest


def thorough(value):
    return pytest.param(value, marks=pytest.mark.thorough)


def chiefly_on(database):
    (other,) = {"sqlite", "postgresql"} - {database}
    return pytest.mark.parametrize("database_url", [database, thorough(other)], indirect=True)
