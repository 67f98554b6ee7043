"""These functions format numbers and times for people, as Jinja filters and in the terminal."""

import calendar
from datetime import UTC, datetime

from pydantic import ByteSize

from lookalike.engine import Entry, Outcome
from lookalike.pictures import Position


def count(number: int, noun: str = "", plural: str = "") -> str:
    word = noun if number == 1 else plural or (noun and f"{noun}s")
    return f"{number:,} {word}".strip()


def shares(ends: tuple[float, float]) -> str:
    """Format a range of shares as percentages."""
    low, high = (f"{each:.0%}" for each in ends)
    return high if low == high else f"{low.removesuffix('%')} to {high}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(round(seconds), 1)} s"
    return f"{round(seconds / 60)} min" if seconds < 90 * 60 else f"{seconds / 3600:.1f} h"


def clock(seconds: float) -> str:
    """Format a video's length as a player does, and never as 0:00."""
    return str(Position(time=max(seconds, 1)))


def size(number: int) -> str:
    return ByteSize(number).human_readable(decimal=True, separator=" ")


def extent(entry: Entry) -> str:
    """Say how long a video is and whether it has sound, or how many pages a document has."""
    if entry.kind != "video":
        return count(entry.pages, "page") if entry.pages else ""
    sound = "with sound" if entry.has_sound else "no sound"
    return f"{clock(entry.duration)}, {sound}" if entry.duration else sound


def moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp, UTC).astimezone().strftime("%d %b %Y, %H:%M")


def tally(counts: dict[str, int]) -> str:
    """Say what a job did, as a phrase."""
    phrases = {
        "copy": lambda n: count(n, "copy", "copies"),
        "groups": lambda n: count(n, "group of copies", "groups of copies"),
        "similar": lambda n: count(n, "set of similar shots", "sets of similar shots"),
        "mislabelled": lambda n: count(n, "doubtful label"),
        "outliers": lambda n: count(n, "outlier"),
        "video": lambda n: count(n, "video"),
        "sidecar": lambda n: count(n, "sidecar"),
        "document": lambda n: f"{count(n, 'document')} left out",
        "tags": lambda n: count(n, "tag"),
        "frames": lambda n: count(n, "frame"),
        "pages": lambda n: count(n, "page"),
        "partial": lambda n: f"{count(n, 'file')} read only in part",
        "other": lambda n: count(n, "other file"),
        "gone": lambda n: f"{n:,} no longer there",
    }
    order = [*Outcome, *counts]
    parts = (
        phrases[name](counts[name]) if name in phrases else f"{counts[name]:,} {name}"
        for name in sorted(counts, key=order.index)
    )
    return ", ".join(parts)


def day(taken: str) -> str:
    """Format an ISO 8601 time that may stop at the year, the month or the day."""
    year, month, number = taken[:4], taken[5:7], taken[8:10].lstrip("0")
    date = " ".join(filter(None, [number, month and calendar.month_name[int(month)], year]))
    return f"{date}, {taken[11:16]}" if taken[11:] else date
