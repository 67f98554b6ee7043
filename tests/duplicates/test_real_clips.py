"""Copies and hard negatives made from real clips. Run it with -s to see the counts."""

import io
from itertools import combinations, islice

import av
import numpy as np
import pytest
from PIL import ImageDraw

from lookalike.duplicates.sequences import files
from lookalike.duplicates.sequences.progress import Progress
from tests.support import needs
from tests.support.filming import video

pytestmark = pytest.mark.thorough
FRAMES, RATE = 40, 24


def stretches(name, count):
    """Return a clip's first stretches, at most 640 pixels wide."""
    with av.open(needs.data_set("video") / f"{name}.mp4") as container:
        decoded = islice(container.decode(video=0), count * FRAMES)
        width = min((stream := container.streams.video[0]).width, 640)
        size = {"width": width, "height": stream.height * width // stream.width // 4 * 4}
        frames = [each.to_image(**size) for each in decoded]
    return [frames[at : at + FRAMES] for at in range(0, len(frames) - FRAMES + 1, FRAMES)]


def encode(frames, crf=22, shrink=1, step=1, format="mp4", codec="libx264"):
    def set_up(stream):
        if codec == "libx264":
            stream.bit_rate, stream.options = 0, {"crf": str(crf), "preset": "veryfast"}

    scaled = [each.reduce(shrink) for each in frames[::step]]
    return video(scaled, format, codec, rate=RATE // step, set_up=set_up)


def with_spot(frames, start, stop):
    """Paste a dark or light square, a fortieth of the width, on some frames."""
    changed = [each.copy() for each in frames]
    for each in changed[start:stop]:
        x, y, side = each.width // 3, each.height // 2, each.width // 40
        shade = "black" if np.mean(each.getpixel((x, y))) > 127 else "white"
        ImageDraw.Draw(each).rectangle((x, y, x + side, y + side), shade)
    return changed


@pytest.fixture
def agree(tmp_path):
    def agree_(one, other):
        paths = tmp_path / "one", tmp_path / "other"
        sizes = []
        for path, data in zip(paths, (one, other), strict=True):
            path.write_bytes(data)
            with av.open(path) as container:
                sizes.append((container.streams.video[0].width, container.streams.video[0].height))
        return files.carry_on(*paths, min(sizes), Progress(), float("inf"))

    return agree_


@pytest.mark.parametrize(
    ("name", "count"),
    [
        *[("bikes", 4), ("bottle-detection", 6), ("carphone_pristine", 3)],  # These set the limits.
        *[("bigbuckbunny", 3), ("car-detection", 8)],
    ],
)
def test_copies_are_found_and_no_other_clip_is_taken_for_one(agree, name, count):
    cut = stretches(name, count)
    originals = [encode(each) for each in cut]
    copies, others = {}, {}
    for at in (0, 2):
        frames, original = cut[at], originals[at]
        made = {
            "recompressed": encode(frames, 30, format="matroska"),
            "half size": encode(frames, 26, shrink=2),
            "half rate": encode(frames, 26, step=2),
            "MPEG-4": encode(frames, format="avi", codec="mpeg4"),
        }
        copies |= {(at, how): agree(original, each) for how, each in made.items()}
        made = {
            "spot": encode(with_spot(frames, 20, 23)),
            "spot, half size": encode(with_spot(frames, 20, 23), 26, shrink=2),
            "spot in the last frame": encode(with_spot(frames, FRAMES - 1, FRAMES)),
            "other end": encode(frames[:-4] + cut[1][18:22]),
        }
        others |= {(at, how): agree(original, each) for how, each in made.items()}
    others |= {
        (a, b): agree(originals[a], originals[b]) for a, b in combinations(range(len(cut)), 2)
    }
    missed = [key for key, agrees in copies.items() if not agrees]
    mistaken = [key for key, agrees in others.items() if agrees]
    print(f"{name}: missed {missed} of {len(copies)}; mistook {mistaken} of {len(others)}")
    assert not mistaken
    assert len(missed) <= len(copies) // 2


def test_a_real_soundtrack_is_recognised_in_other_codecs_but_not_under_a_voice(agree):
    def dubbed(track, codec, bit_rate):
        with av.open(file := io.BytesIO(), "w", format="matroska") as container:
            picture = container.add_stream("ffv1", 1, width=16, height=16)
            stream = container.add_stream(codec, 48_000, layout="stereo", bit_rate=bit_rate)
            frame = av.VideoFrame.from_ndarray(np.zeros((16, 16, 3), np.uint8))
            container.mux([*picture.encode(frame), *picture.encode()])
            samples = av.AudioFrame.from_ndarray(np.ascontiguousarray(track), "fltp", "stereo")
            samples.sample_rate, samples.pts = 48_000, 0
            container.mux([*stream.encode(samples), *stream.encode()])
        return file.getvalue()

    with av.open(needs.data_set("video") / "bigbuckbunny.mp4") as source:
        sound = np.hstack([each.to_ndarray()[:2] for each in source.decode(audio=0)])
    sound *= 0.1 / sound.std()
    original = dubbed(sound, "aac", 192_000)
    codecs = [("aac", 128), ("aac", 64), ("libmp3lame", 128), ("libopus", 96), ("ac3", 192)]
    found = {each: agree(original, dubbed(sound, each[0], 1000 * each[1])) for each in codecs}
    voiced, muted = sound.copy(), sound.copy()
    voiced[:, 96_000:120_000] += 0.04 * np.sin(np.arange(24_000) / 30, dtype=np.float32)
    muted[:, 96_000:105_000] = 0
    made = {"voice": voiced, "muted": muted, "reversed": sound[:, ::-1]}
    mistaken = [how for how, each in made.items() if agree(original, dubbed(each, "aac", 128_000))]
    print(found, mistaken)
    assert not mistaken
    assert sum(found.values()) >= 3
