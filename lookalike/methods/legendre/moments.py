"""This module has the paper's step VIII: Legendre moments, integrated exactly over each pixel.

The polynomials are scaled to be orthonormal on [-1, 1]², so the Euclidean distance between two
sets of moments is the distance between the shapes that they reconstruct.
"""

from functools import cache

import numpy as np
from numpy.polynomial import legendre

from lookalike.arrays import Floats

MAX_ORDER = 12
_ORDERS = [(m, n) for m in range(MAX_ORDER + 1) for n in range(MAX_ORDER + 1 - m)]
X_ORDERS, Y_ORDERS = np.array(sorted(_ORDERS, key=lambda both: (both[0] % 2, both[1] % 2))).T
PARITY_STARTS = np.flatnonzero(np.diff(2 * (X_ORDERS % 2) + Y_ORDERS % 2)) + 1
"""The moments come in four runs, each of which a mirror either keeps or negates."""
COUNT = len(X_ORDERS)

_POLYNOMIALS = np.diag(np.sqrt(np.arange(MAX_ORDER + 1) + 0.5))


def legendre_moments(shape: Floats) -> Floats:
    """Return (91,) moments of a square picture of [-1, 1]², x along its rows and y downwards."""
    integrals = _pixel_integrals(len(shape))
    every: Floats = integrals @ shape @ integrals.T
    return every[Y_ORDERS, X_ORDERS]


def reconstruct(moments: Floats, side: int) -> Floats:
    every = np.zeros((MAX_ORDER + 1, MAX_ORDER + 1))
    every[Y_ORDERS, X_ORDERS] = moments
    means = _pixel_integrals(side) * side / 2
    return means.T @ every @ means


def mirrored_signs(left_right: bool, up_down: bool) -> Floats:
    """Return each moment's sign in a mirror, where odd polynomials change theirs."""
    signs: Floats = (-1.0) ** (X_ORDERS * left_right + Y_ORDERS * up_down)
    return signs


@cache
def rotation(degrees: float) -> Floats:
    """Return the matrix that gives the moments of the shape turned clockwise.

    A turned polynomial has the same total order, so it is a sum of the ones that we have; and the
    posed shape lies in the unit disc, so none of it turns out of the square. This is exact.
    """
    nodes, weights = legendre.leggauss(MAX_ORDER + 1)
    x, y = (axis.ravel() for axis in np.meshgrid(nodes, nodes))
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    turned = _basis(cosine * x - sine * y, sine * x + cosine * y)
    matrix: Floats = (turned * np.outer(weights, weights).ravel()) @ _basis(x, y).T
    return matrix


def _basis(x: Floats, y: Floats) -> Floats:
    along, down = (np.asarray(legendre.legval(axis, _POLYNOMIALS)) for axis in (x, y))
    products: Floats = along[X_ORDERS] * down[Y_ORDERS]
    return products


@cache
def _pixel_integrals(side: int) -> Floats:
    """Return (orders, side): the integral of each polynomial across each pixel."""
    return np.diff(legendre.legval(np.linspace(-1, 1, side + 1), legendre.legint(_POLYNOMIALS)))
