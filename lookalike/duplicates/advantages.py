"""These functions list what one file of a group holds that another lacks.

Each function yields sentences about `file`. If none does, it may be a spare of `keeper`.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

from lookalike.duplicates.files import SAME_VIEW, File
from lookalike.media.authored_tags import CHANGE_DATE, DATE
from lookalike.media.enlargement import Enlarged
from lookalike.media.traits import Encoding, Traits
from lookalike.storage.names import to_text

SAME_DENSITY = 1.03
WIDER_CANVAS = 1.1
MORE_SCENE, MORE_PIXELS = "It shows more of the scene.", "It has more pixels."
OTHER_LOOK = "Its tones differ, and either may be the edited one."
_HIGHER_RATE, _AMPLE_SAMPLE_RATE, _MORE_SOUND_BITS = 1.02, 44_100, 1.5
_CODEC_EFFICIENCY = {"h264": 2, "vp8": 2, "hevc": 3.5, "vp9": 3.5, "av1": 4.5}
"""How many bytes an older codec takes for the quality of one byte in these."""
_FINER_QUANTISATION = 0.9
_MORE_BYTES = 1.25
_EFFICIENCY = {"image/jpeg": 1, "image/webp": 1.3}
_MODERN_EFFICIENCY = 2.2
"""How many bytes a JPEG takes for the quality of one byte in HEIC and its like."""


def obstacle(file: File) -> str:
    """Return why the file can be no other's spare, or an empty string."""
    if not file.is_readable:
        return "It is offline or can't be read, so it can't be checked."
    if file.is_link:
        return "It is reached through a link."
    return "A link points to it." if file.is_link_target else ""


def in_metadata(file: File, keeper: File, record: Mapping[str, str]) -> Iterator[str]:
    """Yield the advantages that no choice by the owner overrides. `record` is the keeper's."""
    if not keeper.is_readable:
        yield "Its copy is offline or can't be read."
        return
    if file.entry.hash != keeper.entry.hash:
        if not (file.traits and keeper.traits and file.member.view and keeper.member.view):
            yield "It hasn't been checked against its copies yet."
        elif kinds := _missing_facts(file.traits, keeper.traits):
            yield f"It has {_listed(kinds)}."
        elif file.entry.kind != "picture" and not file.entry.is_streamed:
            yield "Its frames or pages may hold more than was compared."
        else:
            yield from _in_time(file.traits, keeper.traits)
        if file.entry.pages and file.member.look != keeper.member.look:
            yield "Its pages aren't exactly the same, and either may be the better one."
    if keeper.is_link:
        yield "It is a real file, and the other is reached through a link."
    if keeper.entry.stored and not file.entry.stored:
        yield "It is your own file, and the other is Lookalike's copy."
    alone = [
        to_text(each.path.name)
        for each in file.companions
        if not any(map(each.equals, keeper.companions))
    ]
    if alone:
        yield f"It has {_listed(alone)} beside it."
    if file.entry.stored:  # An upload's sidecar was read, and not kept as a file.
        facts, others = dict(file.entry.metadata), keeper.entry.metadata.items()
        if facts.pop("date_source", None) not in {"sidecar", "takeout"}:  # Tags were compared.
            facts = {name: facts[name] for name in facts.keys() - {"taken", "is_utc"}}
        if any(each not in others for each in facts.items()):
            yield "Its details differ."
    if any(record.get(name, value) != value for name, value in file.entry.fields.items() if value):
        yield "Its catalogue record differs."


def in_pixels(file: File, keeper: File) -> Iterator[str]:
    """Yield the advantages in crop, size, tone and format, which the owner can judge."""
    ours, theirs = file.traits, keeper.traits
    if file.entry.hash == keeper.entry.hash or not (ours and theirs):
        return
    if file.entry.pages:  # Pages are exactly the same, or both files are kept.
        return
    if not _is_within(file, keeper):
        is_wider = (file.member.view or 0) * SAME_VIEW > (keeper.member.view or 0)
        yield MORE_SCENE if is_wider else "It shows another part of the scene."
    if canvas(keeper) > WIDER_CANVAS * canvas(file):
        yield "It has no added borders."
    density = file.member.density / keeper.member.density
    is_enlarged = enlarges(file, keeper) == Enlarged.YES
    if density > SAME_DENSITY and not is_enlarged:
        yield MORE_PIXELS
    elif verdict := enlarges(keeper, file):
        verb = "is" if verdict == Enlarged.YES else "may be"
        yield f"The larger file {verb} only an enlargement of it."
    if ours.has_colour and not theirs.has_colour:
        yield "It has kept its colours."
    elif file.member.look != keeper.member.look:
        yield OTHER_LOOK
    if ours.has_transparency and not theirs.has_transparency:
        yield "It has transparency."
    if ours.bits > theirs.bits:
        yield "It has more bits for each colour."
    if theirs.sound_bit_rate and ours.sound_bit_rate > _MORE_SOUND_BITS * theirs.sound_bit_rate:
        yield "Its sound is less compressed."
    is_derived = is_enlarged or (theirs.has_camera_data and not ours.has_camera_data)
    is_as_dense = density * SAME_DENSITY > 1
    if ours.encoding == Encoding.MASTER:
        yield "Its format holds more than the picture, such as sensor data or layers."
    elif is_derived:
        return
    elif ours.encoding == Encoding.MODERN and file.entry.media_type != keeper.entry.media_type:
        if ours.has_camera_data or is_as_dense:
            yield "Its format suggests that it may be the original."
    elif is_as_dense and theirs.encoding != Encoding.LOSSLESS:
        if ours.encoding == Encoding.LOSSLESS:
            yield "Its format loses nothing."
        elif _is_less_compressed(file, keeper):
            yield "It is less compressed."


def enlarges(large: File, small: File) -> Enlarged:
    """Return whether one file is only an enlargement of the other."""
    return Enlarged(large.traits.enlarges.get(small.entry.hash, 0) if large.traits else 0)


def canvas(file: File) -> float:
    """Return the file's area for a unit of scene. In a group, only borders make it differ."""
    return file.entry.width * file.entry.height / file.member.density / (file.member.view or 1)


def _in_time(ours: Traits, theirs: Traits) -> Iterator[str]:
    """Yield a video's advantages in length, frames and sound."""
    if ours.frame_rate and ours.seconds > theirs.seconds + 0.75 / ours.frame_rate:
        yield "It is longer."
    if ours.frame_rate > _HIGHER_RATE * theirs.frame_rate:
        yield "It has a higher frame rate."
    if ours.sound_channels > theirs.sound_channels:
        yield "It has more channels of sound."
    if min(ours.sample_rate, _AMPLE_SAMPLE_RATE) > theirs.sample_rate:
        yield "Its sound has a higher sample rate."


def _is_within(file: File, keeper: File) -> bool:
    """Return whether the keeper shows all of this file's scene.

    Two crops of one size may show different parts, so only the group's centre vouches for others.
    """
    ours, theirs = file.member, keeper.member
    lies_in_centre = ours.framing == 0 or (ours.view or math.inf) < 1
    holds_centre = theirs.framing == 0 or (theirs.view or 0) > 1
    return ours.framing == theirs.framing or (lies_in_centre and holds_centre)


def _missing_facts(ours: Traits, theirs: Traits) -> list[str]:
    """Return the kinds of tag that only ours has. A date of change counts for want of another."""
    is_dated = DATE in ours.facts or DATE in theirs.facts
    return [
        kind
        for kind, digests in sorted(ours.facts.items())
        if not set(digests) <= set(theirs.facts.get(kind, ()))
        and not (kind == CHANGE_DATE and is_dated)
    ]


def _is_less_compressed(file: File, keeper: File) -> bool:
    ours, theirs = (each.traits and each.traits.quantisation for each in (file, keeper))
    if ours and theirs:
        return ours < _FINER_QUANTISATION * theirs
    return _jpeg_bytes_per_pixel(file) > _MORE_BYTES * _jpeg_bytes_per_pixel(keeper)


def _jpeg_bytes_per_pixel(file: File) -> float:
    is_modern = file.traits and file.traits.encoding == Encoding.MODERN
    efficiency = _MODERN_EFFICIENCY if is_modern else _EFFICIENCY.get(file.entry.media_type, 1)
    if file.traits and file.traits.frame_rate:  # Videos are only compared with one another.
        efficiency = _CODEC_EFFICIENCY.get(file.traits.codec, 1)
    return efficiency * file.entry.size / (file.entry.width * file.entry.height)


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), words[-1]]))
