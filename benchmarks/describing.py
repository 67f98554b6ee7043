"""The time to describe one picture, on one core."""

import time
from collections.abc import Iterator

import numpy as np

from benchmarks.harness import Workshop, medians, table
from benchmarks.reference import reference
from lookalike.media import decode
from lookalike.methods.neural import Neural
from lookalike.methods.neural.method import Embedding
from lookalike.methods.regions import Roi
from lookalike.methods.text import Text
from lookalike.pictures import Bitmap


def measure(workshop: Workshop) -> Iterator[tuple[str, str]]:
    files = [path.read_bytes() for path in workshop.wang_files()]
    alone, both = medians(
        files * 3, decode, lambda data: Roi().describe(decode(data)), clock=time.process_time
    )
    yield (
        "roi",
        table(
            ["Decoding, ms", "Decoding and features, ms", "Ratio"], [[alone, both, both / alone]]
        ),
    )

    pictures = [decode(data) for data in files[::20]]
    yield "regions", _regions(workshop, pictures)
    models = [
        each
        for each in workshop.engine("quality").backend.methods
        if isinstance(each, Neural | Text)
    ]
    columns = ["Method", "Pictures a second", "With transformers, fp32", "Ratio"]
    yield "networks", table(columns, [_against_pytorch(method, pictures) for method in models])


def _regions(workshop: Workshop, pictures: list[Bitmap]) -> str:
    objects, neural = (workshop.engine("quality").methods[each] for each in ("objects", "neural"))
    ours, whole = medians(pictures, objects.describe, neural.describe, clock=time.process_time)
    size = max(np.asarray(objects.describe(each)).nbytes for each in pictures)
    columns = ["Bytes a picture, at most", "Describing, ms", "With `neural`, ms", "Ratio"]
    return table(columns, [[size, ours, whole, ours / whole]], 1)


def _against_pytorch(method: Embedding, pictures: list[Bitmap]) -> list[object]:
    with reference(method.model) as ask:
        ours, theirs = medians(
            pictures, method.describe, lambda picture: ask(method.pixels(picture))
        )
    return [method.name, 1000 / ours, 1000 / theirs, theirs / ours]
