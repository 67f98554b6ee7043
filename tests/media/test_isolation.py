"""A decoder process gives what `decode` gives."""

from contextlib import nullcontext

import numpy as np
import psutil
import pytest
from PIL import ExifTags, Image

from lookalike.errors import InvalidInputError, UnreadablePictureError
from lookalike.media import decode
from lookalike.media.isolation import IsolatedDecoder
from lookalike.pictures import Selection
from tests.support.drawing import encoded, jpeg, scene


@pytest.fixture
def decoder():
    with IsolatedDecoder(200 * 10**6, 60, lambda _: nullcontext()) as decoder:
        yield decoder


def test_pictures_and_errors_are_the_same(decoder):
    selection = Selection.parse("0.1,0,1,0.9", ["0,0,0.3,0.3"])
    for size in ((120, 80), (2000, 1000)):  # One for each kind of process.
        (image := scene(0, size)).putalpha(scene(1, size).convert("L"))
        order = encoded(image, "TIFF"), selection, 300
        np.testing.assert_equal(vars(decoder.decode(*order)), vars(decode(*order)))
    with pytest.raises(UnreadablePictureError, match="truncated"):
        decoder.decode(jpeg(0)[:-200])
    with pytest.raises(InvalidInputError, match="cover the whole"):
        decoder.decode(jpeg(0), Selection.parse(None, ["0,0,1,1"]))


def test_a_shot_is_read_there(decoder):
    exif = Image.Exif()
    exif[ExifTags.Base.Model] = "X100"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2021:06:05 14:30:20"
    data = encoded(scene(0), "JPEG", exif=exif)
    assert decoder.read_shot(data) == ("X100", "2021-06-05T14:30:20", "")
    assert not decoder.read_shot(b"no picture").is_known


def test_no_picture_is_blamed_for_a_decoder_that_died_idle(decoder):
    children = psutil.Process().children()
    decoders = [each for each in children if "lookalike.media.decoder_main" in each.cmdline()]
    assert decoders
    for process in decoders:
        process.kill()
        process.wait(20)
    assert decoder.decode(jpeg(0)).full_size == (120, 80)
