"""Real photos with clocks in them, and the boxes that COCO's labellers drew around those."""

import csv
import shutil

from tests.support import needs

STREET, TOWER, MANTEL, FOOD = (f"{number:012}.jpg" for number in (64, 626, 78, 9))
METHODS = ["roi", "keypoints", "objects"]


def clocks(folder):
    """A folder with three photos of clocks, and one of food."""
    folder.mkdir()
    for name in (STREET, TOWER, MANTEL, FOOD):
        shutil.copy(needs.data_set("coco") / "pictures" / name, folder)
    return folder


def clock_in(name):
    rows = csv.DictReader((needs.data_set("coco") / "boxes.csv").read_text().splitlines())
    row = next(each for each in rows if (each["picture"], each["class"]) == (name, "clock"))
    return [float(row[side]) for side in ("left", "top", "right", "bottom")]


def middle(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def is_on(region, box):
    """Whether a region is a small part of its picture, with its middle in the box."""
    x, y = middle(region)
    area = (region[2] - region[0]) * (region[3] - region[1])
    return area < 0.3 and box[0] < x < box[2] and box[1] < y < box[3]
