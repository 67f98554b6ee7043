"""Prints, as JSON, the pairs that imagededup's perceptual hash finds in a folder, and its time.

It runs in an environment of its own, with a folder and the most bits by which copies may differ.
"""

import json
import sys
import time

from imagededup.methods import PHash

if __name__ == "__main__":
    started = time.perf_counter()
    found = PHash(verbose=False).find_duplicates(
        sys.argv[1], max_distance_threshold=int(sys.argv[2]), recursive=True
    )
    pairs = [[one, other] for one, others in found.items() for other in others]
    json.dump({"pairs": pairs, "seconds": time.perf_counter() - started}, sys.stdout)
