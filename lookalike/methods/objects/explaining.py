"""This module draws how well each region of a picture fits a query."""

import cv2
import numpy as np

from lookalike.arrays import Floats, Pixels
from lookalike.methods.explanation import Explanation, Listing, Panel
from lookalike.pictures import Box

_OUTLINE = (255, 200, 0)
_TINT = 0.75
_LISTED = 5


def explanation(
    query: Pixels, match: Pixels, fits: Floats, best: Box, cosines: Floats, boxes: Floats
) -> Explanation:
    """Build the explanation. `fits` has the cosine of each patch's region."""
    size = match.shape[1::-1]
    shares = (fits / max(cosines.max(), 0.1)).clip(0, 1) ** 2
    light = cv2.resize(shares.astype(np.float32), size, interpolation=cv2.INTER_NEAREST)
    grey = cv2.cvtColor(match, cv2.COLOR_RGB2GRAY)[..., None]
    lit = (grey + _TINT * light[..., None] * (np.array(_OUTLINE) - grey)).astype(np.uint8)
    left, top, right, bottom = best.in_pixels(*size)
    outlined = cv2.rectangle(match.copy(), (left, top), (right - 1, bottom - 1), _OUTLINE, 2)
    panel = Panel(
        "How well each part fits",
        f"The result is cut into {len(cosines)} regions. The yellower one is drawn, the more it is "
        "like the query. Only the best one counts.",
        {"Query": query, "Result": outlined, "Its regions": lit},
    )
    rows: list[tuple[str | float, ...]] = [
        (
            "{:.0%} to {:.0%}".format(*boxes[at, ::2]),
            "{:.0%} to {:.0%}".format(*boxes[at, 1::2]),
            max(1 - float(cosines[at]), 0),
        )
        for at in np.argsort(-cosines)[:_LISTED]
    ]
    listing = Listing("The nearest regions", ("Across", "Down", "Distance"), rows)
    return Explanation({"The nearest region": max(1 - float(cosines.max()), 0)}, [panel], [listing])
