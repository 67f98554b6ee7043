"""This module draws the steps of a `roi` match."""

import cv2
import numpy as np

from lookalike.arrays import Array, Floats
from lookalike.methods.explanation import Explanation, Listing, Panel
from lookalike.methods.regions import blocks
from lookalike.methods.regions.descriptor import ACROSS, BLOCKS, Regions, nearest_regions
from lookalike.methods.regions.features import COLOUR
from lookalike.pictures import Bitmap

_ZOOM = 3
_WHITE, _BLACK = (255, 255, 255), (0, 0, 0)


def colour_and_texture_shares(difference: Floats) -> tuple[float, float]:
    """Split a Euclidean distance in proportion to the squares that make it up."""
    squares = np.square(difference, dtype=np.float64)
    length = np.sqrt(squares.sum()) or 1
    return float(squares[:COLOUR].sum() / length), float(squares[COLOUR:].sum() / length)


def explain(query: Bitmap, match: Bitmap) -> Explanation:
    ours, theirs = Regions.of(query), Regions.of(match)
    pairs = nearest_regions(ours, theirs)
    gaps = [
        colour_and_texture_shares(ours.blocks[block] - theirs.blocks[its])
        for block, its in pairs.items()
    ]
    colour, texture = np.sum(gaps, axis=0).tolist()
    overall = float(np.linalg.norm(ours.colour - theirs.colour))
    edges = {"Query": _edges(query), "Match": _edges(match)}
    return Explanation(
        shares={"Colour": colour, "Texture": texture, "Whole-picture colour": overall},
        panels=[
            Panel(
                "Chosen blocks",
                "Blocks that are over 30% object take part; the rest are dimmed.",
                {"Query": _draw_blocks(query, ours), "Match": _draw_blocks(match, theirs)},
            ),
            Panel(
                "Edge map",
                "Where the brightness changes sharply.",
                {side: 255 * found for side, found in edges.items()},
            ),
            Panel(
                "Object mask",
                "The edges, thickened and with their holes filled.",
                {side: 255 * blocks.object_mask(found) for side, found in edges.items()},
            ),
        ],
        listings=[
            Listing(
                "Which block matched which",
                ("Query block", "Nearest block of the match", "Colour", "Texture", "Distance"),
                [
                    (str(block + 1), str(its + 1), *gap, sum(gap))
                    for (block, its), gap in zip(pairs.items(), gaps, strict=True)
                ],
            )
        ],
    )


def _edges(picture: Bitmap) -> Array:
    rgb, visible = blocks.resize(picture)
    return blocks.sobel_edges(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), visible)


def _draw_blocks(picture: Bitmap, regions: Regions) -> Array:
    height, width = (_ZOOM * length for length in blocks.resize(picture)[0].shape[:2])
    canvas: Array = cv2.resize(picture.rgb, (width, height), interpolation=cv2.INTER_CUBIC)
    for block in range(BLOCKS):
        row, column = divmod(block, ACROSS)
        left, top = column * width // ACROSS, row * height // ACROSS
        cell = canvas[top : top + height // ACROSS, left : left + width // ACROSS]
        if not regions.chosen[block]:
            cell //= 4
        cv2.rectangle(cell, (0, 0), (cell.shape[1], cell.shape[0]), _WHITE)
        cv2.rectangle(cell, (1, 1), (30, 32), _BLACK, cv2.FILLED)
        font = cv2.FONT_HERSHEY_SIMPLEX
        cv2.putText(cell, str(block + 1), (8, 25), font, 0.8, _WHITE, 2, cv2.LINE_AA)
    return canvas
