"""The method `keypoints` finds the picture that a query was made from."""

import numpy as np

from lookalike.arrays import Array, Mask, Pixels
from lookalike.errors import NothingToDescribeError
from lookalike.indexes import IndexReader
from lookalike.methods.base import Cost, Method, Options
from lookalike.methods.explanation import Explanation
from lookalike.methods.keypoints import explaining
from lookalike.methods.keypoints.detection import detect
from lookalike.methods.keypoints.index import InvertedReader
from lookalike.methods.keypoints.part_verification import PartVerifier
from lookalike.methods.keypoints.points import WIDTH, Points
from lookalike.methods.keypoints.probe import SIDE, Probe, grey_of
from lookalike.methods.keypoints.verification import aligned_with, verify
from lookalike.pictures import Bitmap

_POINTS = 500


def points_of(grey: Pixels, visible: Mask | None = None) -> Points:
    """Return the points that an index holds of a picture."""
    return Points.of(detect(grey, _POINTS, visible))


class Keypoints(Method):
    """This method's index only names candidates. A `Finder` confirms them."""

    name = "keypoints"
    title = "Find the original"
    good_for = "the very picture that a crop, an edit or a screenshot came from"
    dtype = np.uint32
    shape = (-1, WIDTH)
    by_default = True
    confirms_matches = True
    describes_tiles = True
    cost = Cost(download_bytes=0, seconds_per_picture=0.03)

    @property
    def query_side(self) -> int:
        return SIDE

    def describe(self, picture: Bitmap) -> Array:
        if not len(points := points_of(grey_of(picture), picture.visible)):
            raise NothingToDescribeError("This picture has no detail to match.")
        return points.rows

    def index(self) -> IndexReader:
        return InvertedReader()

    def explain(self, query: Bitmap, match: Bitmap, options: Options) -> Explanation:
        probe, grey = Probe.of(query), grey_of(match)
        aligned = aligned_with(probe, points_of(grey).rows)
        found = verify(probe, grey, aligned) or PartVerifier(probe).match_in(grey)
        return explaining.explanation(query.rgb, match.rgb, aligned, found)
