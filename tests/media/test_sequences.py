"""Videos and documents give the right frame, page and facts, whatever wrote them."""

from fractions import Fraction
from itertools import pairwise

import av
import numpy as np
import pytest
from PIL import Image

from lookalike.errors import InvalidInputError, TooLargeError, UnreadablePictureError
from lookalike.media import decode, sampling
from lookalike.media.sequences import FrameRef, base, facts_of
from lookalike.media.sequences import video as video_module
from lookalike.pictures import Position
from tests.support import needs
from tests.support.filming import SIZE, held, page_with, paged, panned, photo, video

BLACK = Image.new("RGB", SIZE)
SHOTS = 100, 300, 700


def difference(data, position, image):
    found = decode(FrameRef(data, position)).rgb
    return np.abs(found - np.asarray(image.resize(found.shape[1::-1]), float)).mean()


def stretches(data):
    found = [sampling.next_stretch(data, {})]
    while found[-1].resume:
        found.append(sampling.next_stretch(data, found[-1].resume))
    return found


def times(data):
    every = stretches(data)
    return sorted([every[0].poster.time, *(s.position.time for e in every for s in e.samples)])


def three_shots(rate=10):
    return [frame for number in SHOTS for frame in held(photo(number), 3, rate)]


@pytest.mark.parametrize(
    ("format", "codec", "rate"),
    [
        ("mp4", "libx264", 10),
        ("mov", "libx264", 25),
        ("matroska", "mpeg4", 10),
        ("webm", "libvpx", 10),
        ("avi", "mpeg4", 10),
        ("avi", "libx264", 10),
        ("mpegts", "libx264", 25),
        ("mpeg", "mpeg2video", 25),
        ("asf", "wmv2", 10),
        ("flv", "flv", 10),
    ],
)
def test_each_shot_gets_one_frame_and_any_moment_can_be_shown(format, codec, rate):
    data = video(three_shots(rate), format, codec, rate=rate)
    assert facts_of(data).duration == pytest.approx(9, abs=0.5)
    assert times(data) == pytest.approx([0, 3, 6], abs=0.31)
    for time, number in ((7.5, SHOTS[2]), (4.4, SHOTS[1]), (0, SHOTS[0]), (9.4, SHOTS[2])):
        assert difference(data, Position(time), photo(number)) < 10
    assert stretches(data)[-1].damage is None


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_is_a_video_and_a_still_is_not(format):
    data = paged([photo(each) for each in SHOTS], format, duration=400)
    assert (facts_of(data).kind, times(data)) == ("video", [0, 0.4, 0.8])
    assert stretches(data)[-1].duration == pytest.approx(1.2)
    assert difference(data, Position(0.5), photo(SHOTS[1])) < 10
    assert facts_of(paged([photo(1)], format)) is None


def test_a_pan_is_covered_and_black_costs_nothing():
    found = times(video([*held(BLACK, 5), *panned([0, 200, 500, 900], 10), *held(BLACK, 5)]))
    assert 5 <= found[0] < 5.3
    assert 13 <= found[-1] < 15
    assert max(later - earlier for earlier, later in pairwise(found)) <= 2.1
    assert len(found) <= 8  # It moves by half a frame in 1.7 seconds.


def test_a_video_that_starts_in_black_is_shown_by_a_later_frame():
    assert difference(video([*held(BLACK, 4), *held(photo(300), 4)]), None, photo(300)) < 10


def test_no_video_gets_much_more_than_a_frame_a_second():
    assert len(times(video([photo(number) for number in range(100, 400)]))) <= 30 + 13


def test_stretches_choose_what_one_pass_does(monkeypatch):
    data = video(panned([0, 200, 500, 900], 16))
    at_once = times(data)
    monkeypatch.setattr(video_module, "_PIXELS_AT_ONCE", 1)
    assert len(stretches(data)) == 4
    assert times(data) == at_once


def test_a_turned_video_is_upright_with_square_pixels():
    def turn(stream):
        stream.set_display_rotation(-90)
        stream.codec_context.sample_aspect_ratio = Fraction(3, 2)

    data = video(held(photo(300), 1), set_up=turn)
    assert decode(data).full_size == (192, 480)
    assert difference(data, None, photo(300).rotate(-90, expand=True)) < 10


def test_an_interlaced_frame_has_no_combs():
    woven = np.asarray(photo(300)).copy()
    woven[1::2] = np.asarray(photo(700))[1::2]

    def interlace(stream):
        stream.options = {"x264-params": "tff=1", "crf": "10"}

    found = decode(video(held(Image.fromarray(woven), 1), "mpegts", set_up=interlace)).rgb
    greys = (Image.fromarray(found).convert("L"), photo(300).convert("L"))
    assert np.abs(np.subtract(*greys, dtype=float)).mean() < 10


def test_hdr_is_shown_as_a_still_of_it_is():
    def state_pq(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 16, 9

    grey = Image.new("RGB", SIZE, (77, 77, 77))  # 0.3 of PQ's range is 10 of white's 203 nits.
    assert decode(video(held(grey, 1), set_up=state_pq)).rgb.mean() == pytest.approx(63, abs=3)


def test_a_video_has_its_date_position_and_sound():
    tags = {"creation_time": "2019-06-01T22:30:00Z", "location": "+48.8584+002.2945/"}
    facts = facts_of(video(held(photo(1), 1), sound=True, tags=tags))
    assert (facts.has_sound, facts.stated["position"]) == (
        True,
        pytest.approx([48.8584, 2.2945], abs=1e-3),
    )
    assert facts.stated["other_dates"] == [("metadata", "2019-06-01T22:30:00Z")]
    tags = {
        "com.apple.quicktime.creationdate": "2019-06-02T00:30:00+0200",
        "com.apple.quicktime.make": "Apple",
        "com.apple.quicktime.model": "iPhone 8",
    }
    facts = facts_of(video(held(photo(1), 1), "mov", tags=tags, movflags="use_metadata_tags"))
    assert (facts.has_sound, facts.stated) == (
        False,
        {"taken": "2019-06-02T00:30:00", "camera": "Apple iPhone 8"}
        | {"other_dates": [("metadata", "2019-06-02T00:30:00")]},
    )


def test_what_is_left_of_a_cut_off_video_is_read():
    frames = panned([0, 200, 500, 900], 20)
    data = video(frames, "matroska")
    last = stretches(data[: len(data) // 2])[-1]
    assert last.damage.startswith("It is cut off at 0:")
    assert last.damage.endswith("of 0:20.")
    assert 6 < last.duration < 14
    with pytest.raises(UnreadablePictureError, match="cut off before its index"):
        decode(video(frames)[:100_000])


@pytest.mark.parametrize("format", ["matroska", "mp4", "mpegts", "flv"])
def test_a_video_whose_sound_goes_on_is_not_cut_off(format):
    assert stretches(video(held(photo(1), 2), format, sound=4))[-1].damage is None


def test_no_playlist_is_followed(tmp_path):
    (secret := tmp_path / "secret.ts").write_bytes(video(held(photo(1), 1), "mpegts"))
    for text in (f"#EXTM3U\n#EXTINF:1,\n{secret}\n", f"ffconcat version 1.0\nfile '{secret}'\n"):
        for start in (b"", b"\0\0\0\x08free", b"RIFF\0\0\0\0AVI "):
            (playlist := tmp_path / "playlist.mp4").write_bytes(start + text.encode())
            with pytest.raises(UnreadablePictureError):
                decode(FrameRef(playlist))


def test_sound_alone_is_no_video(tmp_path):
    with av.open(path := tmp_path / "song.mp4", "w") as container:
        stream = container.add_stream("aac", 8000, layout="mono")
        samples = av.AudioFrame.from_ndarray(np.zeros((1, 8000), "f4"), "fltp", "mono")
        samples.sample_rate = 8000
        container.mux([*stream.encode(samples), *stream.encode()])
    with pytest.raises(UnreadablePictureError, match="Not a picture, video or document"):
        decode(FrameRef(path))


def test_files_past_the_limits_are_refused(monkeypatch):
    with pytest.raises(TooLargeError, match="12 hours"):
        decode(video(held(photo(1), 1.4), "matroska", rate=Fraction(1, 3600)))
    monkeypatch.setattr(base, "MAX_PAGES", 2)
    with pytest.raises(TooLargeError, match="2 pages"):
        decode(paged([photo(1)] * 3))


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_every_page_and_the_figure_on_it_are_found(format):
    pages = [page_with(photo(each, (170, 110))) for each in SHOTS]
    data = paged(pages, format)
    (stretch,) = stretches(data)
    assert (stretch.facts.kind, stretch.facts.pages) == ("document", 3)
    found = [(each.position.page, bool(each.box)) for each in stretch.samples]
    assert found == [(1, True), (2, False), (2, True), (3, False), (3, True)]
    box = stretch.samples[0].box
    assert box.in_pixels(850, 1100) == pytest.approx((300, 500, 470, 610), abs=10)
    assert difference(data, Position(page=3), pages[2]) < 0.5
    for wrong in (Position(page=4), Position(time=1)):
        with pytest.raises(InvalidInputError, match=r"ends at page 3|has no times"):
            decode(FrameRef(data, wrong))


def test_real_pdfs_give_their_text_or_a_true_reason():
    folder = needs.data_set("pdf")
    (stretch,) = stretches(folder / "pdflatex-4-pages.pdf")
    assert stretch.text.count(sampling.PAGE_BREAK) == 4
    assert stretch.text.startswith("Hello, here is some text without a meaning.")
    assert not any(each.box for each in stretch.samples)
    with pytest.raises(UnreadablePictureError, match="locked with a password"):
        decode(FrameRef(folder / "libreoffice-writer-password.pdf"))
    with pytest.raises(UnreadablePictureError, match="cut off"):
        decode((folder / "pdflatex-image.pdf").read_bytes()[:30_000])
