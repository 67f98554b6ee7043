"""Videos and documents that tests make from pictures."""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from tests.support import needs

SIZE = 320, 192


def photo(number, size=SIZE):
    return Image.open(needs.data_set("wang/image.orig") / f"{number}.jpg").resize(size)


def held(image, seconds, rate=10):
    return [image] * round(seconds * rate)


def panned(numbers, seconds, rate=10):
    """The frames of a pan across some photos that lie side by side."""
    strip = np.hstack([np.asarray(photo(each)) for each in numbers])
    lefts = np.linspace(0, strip.shape[1] - SIZE[0], round(seconds * rate)).astype(int)
    return [Image.fromarray(strip[:, left : left + SIZE[0]]) for left in lefts]


def video(
    frames,
    format="mp4",
    codec="libx264",
    *,
    rate=10,
    sound=False,
    tags=None,
    set_up=None,
    **options,
):
    """A `sound` of 2 is twice as long as the frames.

    `set_up` may change the stream before anything is encoded. `options` are the muxer's.
    """
    with av.open(file := io.BytesIO(), "w", format=format, options=options) as container:
        container.metadata.update(tags or {})
        stream = container.add_stream(codec, rate)
        stream.width, stream.height = frames[0].size
        stream.pix_fmt, stream.bit_rate = "yuv420p", 800_000
        stream.codec_context.gop_size, stream.codec_context.thread_count = 2 * round(rate), 1
        if codec == "libx264":
            stream.options = {"preset": "veryfast"}
        audio = container.add_stream("aac", 8000, layout="mono") if sound else None
        if set_up:
            set_up(stream)
        for number, image in enumerate(frames):
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = number, 1 / Fraction(rate)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
        if audio:
            tone = np.sin(np.arange(int(8000 * sound * len(frames) / rate)) / 3, dtype=np.float32)
            samples = av.AudioFrame.from_ndarray(tone[None] / 2, "fltp", "mono")
            samples.sample_rate, samples.pts = 8000, 0
            container.mux([*audio.encode(samples), *audio.encode()])
    return file.getvalue()


def paged(images, format="PDF", **options):
    """A PDF of scans, a TIFF with many pages, or an animation."""
    images[0].save(file := io.BytesIO(), format, save_all=True, append_images=images[1:], **options)
    return file.getvalue()


def page_with(image, at=(300, 500)):
    (page := Image.new("RGB", (850, 1100), "white")).paste(image, at)
    return page
