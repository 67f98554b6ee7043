"""A spare holds nothing that its keeper lacks."""

import io
import os
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageFilter, ImageOps, PngImagePlugin

from lookalike.errors import InvalidInputError, NotFoundError
from lookalike.media.enlargement import Enlarged, judge_enlargement
from tests.support import needs
from tests.support.drawing import encoded, photo, write_files
from tests.support.looking import entries
from tests.support.marks import chiefly_on
from tests.support.tagging import ROME, exif_of, with_iptc, with_segment, xmp

CAMERA = ("2021:06:05 10:11:12", "Acme", "Acme One")


def jpg(image, quality=90, **options):
    return encoded(image, "JPEG", quality=quality, **options)


def half(image):
    return image.resize((image.width // 2, image.height // 2), Image.Resampling.LANCZOS)


def reopened(data):
    return Image.open(io.BytesIO(data))


def plans(groups):
    """By each group's top folder, the names of the files that are kept and of the spares."""
    return {
        group.keeper.path.partition("/")[0]: tuple(
            {each.picture.path.partition("/")[2] for each in side}
            for side in (group.kept, group.spares)
        )
        for group in groups
    }


def png_with_text(image):
    (text := PngImagePlugin.PngInfo()).add_text("Author", "Mirela")
    return encoded(image, pnginfo=text)


def with_clear_corner(image):
    (alpha := Image.new("L", image.size, 255)).paste(245, (0, 0, 40, 40))
    return encoded(Image.merge("RGBA", [*image.split(), alpha]))


EXTRAS = {
    "position": lambda image: jpg(image, exif=exif_of(gps=ROME)),
    "date": lambda image: jpg(image, exif=exif_of(CAMERA[0])),
    "camera": lambda image: jpg(image, exif=exif_of(None, *CAMERA[1:])),
    "stars": lambda image: jpg(image, xmp=xmp(xmp_Rating=4)),
    "keywords": lambda image: jpg(image, xmp=xmp(keywords=["boats"])),
    "title": lambda image: jpg(image, xmp=xmp("Harbour")),
    "copyright": lambda image: with_iptc(jpg(image), (116, b"Mine")),
    "other tags": lambda image: jpg(image, xmp=xmp(photoshop_Instructions="Reprint")),
    "caption": lambda image: with_segment(jpg(image), 0xFFFE, b"Grandfather"),
    "artist": png_with_text,
    "embedded pictures": lambda image: jpg(image) + jpg(image.convert("L")),
    "motion clip": lambda image: jpg(image) + b"\0\0\0\x18ftypisom" + bytes(range(200)),
    "embedded data": lambda image: with_segment(jpg(image), 0xFFE4, bytes(range(1, 200))),
    "transparency": with_clear_corner,
    "bits": lambda image: cv2.imencode(".png", np.uint16(image)[..., ::-1] * 257)[1].tobytes(),
    "tones": lambda image: jpg(ImageEnhance.Brightness(image).enhance(0.8)),
}


def test_a_small_copy_is_kept_for_whatever_it_alone_holds(make_engine, take_in):
    files = {}
    for seed, (name, make) in enumerate(EXTRAS.items()):
        files[f"{name}/large"] = jpg(large := photo(seed, (480, 360)))
        files[f"{name}/special"] = make(half(large))
        files[f"{name}/plain"] = jpg(half(large), 80)
    groups = take_in(make_engine(), files)
    assert plans(groups) == {name: ({"large", "special"}, {"plain"}) for name in EXTRAS}
    for group in groups:
        (reason,) = (each.reason for each in group.kept if each.picture.name == "special")
        assert group.keeper.label in reason


def test_what_is_only_derived_is_spare(make_engine, take_in):
    def camera(seed):
        return jpg(photo(seed), exif=exif_of(*CAMERA))

    soft = photo(7, (640, 480)).filter(ImageFilter.GaussianBlur(0.7))
    (technical := Image.Exif()).update({0x0131: "An editor", 0x0112: 1, 0x011A: 300})
    cases = {
        "png": (camera(1), encoded(reopened(camera(1)))),
        "enlarged": (camera(2), jpg(reopened(camera(2)).resize((960, 720)), 95)),
        "bare enlarged": (jpg(photo(3)), encoded(reopened(jpg(photo(3))).resize((640, 480)))),
        "grey": (jpg(photo(5)), jpg(photo(5).convert("L"))),
        "fewer keywords": (
            jpg(photo(6), xmp=xmp(keywords=["a", "b"])),
            jpg(photo(6), xmp=xmp(keywords=["b"])),
        ),
        "soft": (jpg(soft), jpg(half(soft).filter(ImageFilter.UnsharpMask(1, 60, 0)))),
        "technical": (jpg(photo(8)), jpg(photo(8), 70, exif=technical)),
    }
    files = {
        f"{name}/{role}": data
        for name, pair in cases.items()
        for role, data in zip(("original", "copy"), pair, strict=True)
    }
    assert plans(take_in(make_engine(), files)) == {
        name: ({"original"}, {"copy"}) for name in cases
    }


@pytest.mark.parametrize("screen", [(480, 800), (1080, 2340), (1920, 1080)])
def test_a_screenshot_with_bars_is_an_enlargement_only_of_what_it_showed(screen):
    sharp = photo(4, (640, 480)).convert("L")
    small = reopened(jpg(half(sharp)))
    for shown in (small, sharp):
        screenshot = np.asarray(ImageOps.pad(shown, screen))
        verdict = judge_enlargement(screenshot, np.asarray(small))
        assert verdict == (Enlarged.YES if shown is small else Enlarged.NO)


def test_an_original_is_never_the_spare_of_a_screenshot_or_an_enlargement(make_engine, take_in):
    ways = {
        "bars": lambda image: encoded(ImageOps.pad(image, (480, 800))),
        "bars alone": lambda image: encoded(ImageOps.pad(image, (320, 600))),
        "a little": lambda image: jpg(image.resize((480, 360), Image.Resampling.LANCZOS)),
    }
    files = {}
    for seed, (name, make) in enumerate(ways.items(), 4):
        files[f"{name}/original"] = jpg(photo(seed))
        files[f"{name}/copy"] = make(reopened(files[f"{name}/original"]))
    keepers = {group.keeper.path for group in take_in(make_engine(), files)}
    assert keepers == {f"{name}/original" for name in ways}


def test_the_reported_files_are_kept(make_engine, take_in, folder):
    kept = {
        "edited": {"IMG_5.jpg", "IMG_5-edited.jpg"},
        "gainmap": {"hdr.jpg", "sdr.jpg"},
        "gps": {"with-gps.jpg", "export-no-gps.jpg"},
        "heic": {"IMG_2.heic"},
        "letterbox-0": {"original.jpg"},
        "letterbox-1": {"original.jpg"},
        "live": {"b-phone/IMG_3.jpg"},
        "motion": {"PXL_4.MP.jpg", "PXL_4-still.png"},
        "rated": {"rated.jpg", "bare.png"},
        "sidecar": {"b-sorted/DSC_1.jpg"},
    }
    shutil.copytree(needs.data_set("reported-2/keepers"), folder)
    assert {name: plan[0] for name, plan in plans(take_in(make_engine(), {})).items()} == kept


@pytest.mark.parametrize(
    "name", ["IMG_1.xmp", "img_1.JPG.xmp", "IMG_O1.AAE", "IMG_1.MOV", "IMG_1.jpg.supplemental.json"]
)
def test_companions_are_checked_as_they_are_now(make_engine, take_in, folder, name):
    def kept():
        return [each.picture.label for each in engine.duplicates.groups("c")[0].kept]

    take_in(engine := make_engine(), dict.fromkeys(["a/IMG_1.jpg", "b/IMG_1.jpg"], jpg(photo(1))))
    write_files(folder, {"b/IMG_10.xmp": b"one", "b/IMG_1.png.xmp": b"one"})
    assert kept() == ["a"]
    for side, content, expected in [("b", b"one", "b"), ("a", b"two", "ab"), ("a", b"one", "a")]:
        write_files(folder, {f"{side}/{name}": content})
        assert kept() == list(expected)


@chiefly_on("sqlite")
def test_an_editors_backup_of_a_picture_is_no_companion(engine, take_in, folder):
    take_in(engine, dict.fromkeys(["a/IMG_1.jpg", "b/IMG_1.jpg"], jpg(photo(1))))
    endings = ["~", "_original", ".bak", ".orig", ".old", ".OLD", ".~1~", "~2"]
    write_files(folder, {f"b/IMG_1.jpg{ending}": jpg(photo(2)) for ending in endings})
    (group,) = engine.duplicates.groups("c")
    assert [each.picture.label for each in group.kept] == ["a"]


@chiefly_on("sqlite")
def test_a_choice_settles_only_what_was_there_to_see(engine, take_in):
    large = photo(1, (640, 480))
    files = {"x/small": jpg(half(half(large))), "x/middle": jpg(half(large))}
    (group,) = take_in(engine, files)
    engine.duplicates.accept("c")
    assert "chose" not in engine.duplicates.groups("c")[0].reason
    engine.duplicates.choose_keeper("c", group.id, entries(engine)["x/small"].id)
    assert plans(engine.duplicates.groups("c")) == {"x": ({"small"}, {"middle"})}
    assert engine.duplicates.freed("c") == len(files["x/middle"])
    assert plans(take_in(engine, {"x/large": jpg(large)})) == {
        "x": ({"small", "large"}, {"middle"})
    }


def test_records_that_conflict_keep_their_files(make_engine, take_in):
    take_in(engine := make_engine(), {f"x/{name}.jpg": jpg(photo(1)) for name in "abcd"})
    engine.records.attach("c", b"file,title\nx/b.jpg,Dawn\nx/c.jpg,Dusk\nx/d.jpg,Dawn\n")
    assert plans(engine.duplicates.groups("c")) == {"x": ({"a.jpg", "c.jpg"}, {"b.jpg", "d.jpg"})}


def test_uploads_and_offline_files_make_no_spare_of_ones_own(make_engine, take_in, tmp_path):
    take_in(engine := make_engine(), {"x/small": jpg(half(photo(1))), "x/twin": jpg(photo(2))})
    uploads = [("x/large", io.BytesIO(jpg(photo(1))))]
    engine.jobs.wait(engine.imports.from_files(uploads, "c").id)
    engine.import_path(drive := write_files(tmp_path / "drive", {"x/t": jpg(photo(2))}), "c")
    drive.rename(tmp_path / "away")
    for job in engine.imports.rescan("c"):
        engine.jobs.wait(job.id)
    groups = take_in(engine, {})
    assert [(len(group.kept), group.spares) for group in groups] == [(2, []), (2, [])]


def test_groups_that_free_most_come_first_and_a_folder_can_be_preferred(engine, take_in, folder):
    sizes = {name: jpg(photo(n), 30 * n) for n, name in enumerate(["low", "high", "linked"], 1)}
    write_files(folder, {f"{side}/{name}": sizes[name] for side in "ab" for name in sizes})
    (folder / "b/linked").unlink()
    os.link(folder / "a/linked", folder / "b/linked")
    expected = [("a/high", len(sizes["high"])), ("a/low", len(sizes["low"])), ("a/linked", 0)]
    assert [(group.keeper.path, group.freed) for group in take_in(engine, {})] == expected
    assert engine.duplicates.freed("c") == len(sizes["high"] + sizes["low"])
    for name, label in [("b/", "b"), ("", "a"), (folder / "b", "b"), ("photos/a", "a")]:
        engine.duplicates.prefer_folder("c", name)
        assert {group.keeper.label for group in engine.duplicates.groups("c")} == {label}
    with pytest.raises(InvalidInputError, match="no pictures"):
        engine.duplicates.prefer_folder("c", "nowhere")


def test_dismissed_shots_keep_their_backups_listed_and_can_return(engine, take_in):
    wide = photo(1, (440, 240))
    shots = {"a": jpg(wide.crop((0, 0, 340, 240))), "b": jpg(wide.crop((100, 0, 440, 240)))}
    take_in(engine, shots | {f"backup/{name}": data for name, data in shots.items()})
    (similar,) = engine.duplicates.groups("c", similar=True)
    engine.duplicates.dismiss("c", similar.id)
    assert (len(take_in(engine, {})), engine.duplicates.count("c", similar=True)) == (2, 0)
    (dismissed,) = engine.duplicates.dismissed("c")
    assert dismissed.pictures == similar.pictures
    engine.duplicates.undo_dismissal("c", dismissed.id)
    engine.jobs.wait(engine.duplicates.latest_job("c").id)
    assert engine.duplicates.groups("c", similar=True) == [similar]
    with pytest.raises(NotFoundError):
        engine.duplicates.undo_dismissal("c", dismissed.id)


def test_a_real_file_is_never_the_spare_of_a_link(make_engine, take_in, folder, tmp_path):
    write_files(tmp_path / "outside", {"far.jpg": jpg(photo(1))})
    folder.mkdir()
    (folder / "a.jpg").symlink_to(tmp_path / "outside/far.jpg")
    (group,) = take_in(make_engine(), {"real.jpg": jpg(photo(1))})
    assert group.spares == []


def with_patch(image):
    patched = np.array(image).astype(float)
    glow = np.zeros(patched.shape[:2])
    glow[60:110, 80:130] = 30
    return Image.fromarray(
        (patched + cv2.GaussianBlur(glow, (0, 0), 8)[..., None]).clip(0, 255).astype("u1")
    )


@pytest.mark.parametrize(
    "edit", [with_patch, lambda image: image.filter(ImageFilter.GaussianBlur(1.5))]
)
def test_a_local_edit_or_a_blur_makes_no_spare(make_engine, take_in, edit):
    groups = take_in(make_engine(), {"a.jpg": jpg(photo(1)), "b.png": encoded(edit(photo(1)))})
    assert [spare for group in groups for spare in group.spares] == []


def test_one_light_of_another_colour_makes_another_screen(make_engine, take_in):
    def screen(colour):
        image = Image.new("RGB", (900, 600), "white")
        image.paste(photo(1))
        image.paste(colour, (700, 400, 716, 416))
        return encoded(image)

    assert (
        take_in(make_engine(), {"a.png": screen((255, 60, 60)), "b.png": screen((0, 200, 0))}) == []
    )


@pytest.mark.parametrize(
    "richer",
    [
        lambda image: jpg(image, comment="Created with GIMP. Grandma, 1962"),
        lambda image: with_segment(jpg(image), 0xFFED, b"Photoshop 3.0\x008BIM\x07\xd0" + bytes(6)),
        lambda image: encoded(image, "WEBP", quality=90) + b"what an editor appended",
    ],
    ids=["a comment", "a clipping path", "appended data"],
)
def test_embedded_work_is_never_spare(make_engine, take_in, richer):
    (group,) = take_in(
        make_engine(), {"large.png": encoded(photo(1)), "rich": richer(half(photo(1)))}
    )
    assert group.spares == []


@chiefly_on("sqlite")
def test_a_spare_that_is_retouched_after_the_choice_is_kept(engine, take_in, folder):
    (group,) = take_in(engine, {"a.png": encoded(photo(1)), "b.png": encoded(half(photo(1)))})
    engine.duplicates.choose_keeper("c", group.id, entries(engine)["a.png"].id)
    (group,) = take_in(
        engine, {"b.png": encoded(ImageEnhance.Brightness(half(photo(1))).enhance(1.1))}
    )
    assert group.spares == []
