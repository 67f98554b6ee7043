"""This package finds copies by local features, an inverted index and geometric verification."""

from lookalike.methods.keypoints.finding import SUGGESTED, Finder
from lookalike.methods.keypoints.method import Keypoints
from lookalike.methods.keypoints.moment_finding import Moment, MomentFinder
from lookalike.methods.keypoints.part_finding import REGIONS, PartFinder, SmallMatches
from lookalike.methods.keypoints.probe import Probe
from lookalike.methods.keypoints.verification import Likeness, Match, in_order

__all__ = [
    "REGIONS",
    "SUGGESTED",
    "Finder",
    "Keypoints",
    "Likeness",
    "Match",
    "Moment",
    "MomentFinder",
    "PartFinder",
    "Probe",
    "SmallMatches",
    "in_order",
]
