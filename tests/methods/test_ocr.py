import numpy as np
import pytest

from lookalike.library.filtering.phrases import Wanted
from lookalike.media import decode, thumbnail
from lookalike.methods.ocr import Ocr
from lookalike.methods.transcript import Transcript
from tests.support import needs
from tests.support.drawing import encoded
from tests.support.writing import inked_box, written


def read(data):
    return Transcript.from_bytes(Ocr().describe(decode(data, side=Ocr.side)).tobytes())


@pytest.mark.parametrize("angle", [0, 90, 180, 270, 25])
def test_turned_text_is_read_in_order_and_a_word_is_outlined_where_it_stands(angle):
    whole, word = (
        written(text).rotate(angle, 3, expand=True, fillcolor="white")
        for text in ("Boarding closes at nine\nGate 906 for Lisbon", "Boarding")
    )
    transcript = read(encoded(whole))
    assert transcript.text == "Boarding closes at nine\nGate 906 for Lisbon"
    (span,) = Wanted.parse("BOARDING").spans_in(transcript.text)
    (outline,) = np.array(transcript.outlines_of(*span))
    errors = (np.r_[outline.min(axis=0), outline.max(axis=0)] - inked_box(word)) * (whole.size * 2)
    assert abs(errors).max() < 14


def test_photos_are_dismissed_by_their_thumbnails_and_give_no_stray_characters():
    # RapidOCR's networks see a character in each of these.
    for number in (600, 640, 720):
        data = (needs.data_set("wang/image.orig") / f"{number}.jpg").read_bytes()
        assert Ocr().side_to_read(decode(thumbnail(decode(data)))) == 0
        assert read(data).lines == ()
