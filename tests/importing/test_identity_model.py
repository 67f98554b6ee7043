"""Whatever happens to the files, a collection agrees with a simple model of its pictures."""

import itertools
import os
from dataclasses import dataclass, replace

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    precondition,
    rule,
    run_state_machine_as_test,
)
from PIL import Image, ImageEnhance
from PIL.PngImagePlugin import PngInfo

from lookalike.engine import Entry
from lookalike.library.disk import folders
from tests.support.drawing import encoded, photo
from tests.support.marks import chiefly_on, thorough

PATHS = [f"{folder}{name}.png" for folder in ("", "x/", "x/y/") for name in "abcd"]
EDITS = {
    "metadata": lambda image: image,
    "brighten": lambda image: ImageEnhance.Brightness(image).enhance(1.05),
    "turn": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "crop": lambda image: image.crop((6, 2, image.width - 4, image.height - 8)),
}
choices = st.integers(0, 10**6)
edits = st.sampled_from(sorted(EDITS))


@dataclass(eq=False)
class Picture:
    subject: int
    image: Image.Image
    data: bytes = b""
    modified: int = 0
    path: str | None = None
    """None while its file is deleted."""
    id: int | None = None
    title: str | None = None
    removed_with: "Picture | None" = None
    looks: tuple[Image.Image, ...] = ()
    """The pixels that it had at each scan."""

    @property
    def is_visible(self):
        return bool(self.path and not self.removed_with)


class Archive(RuleBasedStateMachine):
    """Two files of one subject can be told apart only if they change one step at a time."""

    def __init__(self, engine, root, name):
        super().__init__()
        self.engine, self.root, self.name = engine, root / name, name
        self.pictures, self.in_album, self.stand_ins = [], [], {}
        self.clock = itertools.count(1)
        self.touched, self.changed, self.frozen, self.deleted = set(), set(), set(), []

    @initialize()
    def start(self):
        for choice in range(3):
            self.create(choice)
        self.engine.import_path(self.root, self.name, ["global"])
        self.engine.collections.publish(self.name)
        self.album = self.engine.albums.create(self.name).id
        self.compare()

    @rule(choice=choices)
    def create(self, choice):
        if path := self.free_path(choice):
            subject = next(self.clock)
            self.pictures.append(picture := Picture(subject, photo(subject), path=path))
            self.save(picture)
            self.frozen.add(subject)

    @rule(choice=choices, edit=edits)
    def edit(self, choice, edit):
        if picture := self.changeable(choice):
            picture.image = EDITS[edit](picture.image)
            self.save(picture)

    @rule(choice=choices, edit=edits, ending=st.sampled_from(["~", "_original"]), to=choices)
    def edit_with_backup(self, choice, edit, ending, to):
        picture = self.copyable(choice)
        if picture and not (self.root / (picture.path + ending)).exists():
            self.add_copy(picture, picture.path + ending)
            picture.image = EDITS[edit](picture.image)
            self.save(picture)
            if to % 2 and (path := self.free_path(to)):
                self.rename(picture, path)

    @rule(choice=choices, to=choices)
    def copy(self, choice, to):
        if (path := self.free_path(to)) and (picture := self.copyable(choice)):
            self.add_copy(picture, path)

    @rule(choice=choices, to=choices)
    def move(self, choice, to):
        if (path := self.free_path(to)) and (picture := self.changeable(choice)):
            self.rename(picture, path)

    @rule(first=choices, second=choices)
    def swap(self, first, second):
        one, other = self.changeable(first), self.changeable(second)
        if one and other and one.subject != other.subject and {one.path, other.path} <= {*PATHS}:
            one.path, other.path = other.path, one.path
            self.write(one)
            self.write(other)

    @rule(choice=choices)
    def delete(self, choice):
        picture = self.changeable(choice)
        # The kept file's deletion recalls a removed spare, which has tests of its own.
        if picture and not self.is_edited(picture) and not self.has_removed_twin(picture):
            self.unlink(picture)
            self.frozen.add(picture.subject)
            self.deleted.append(picture)

    @rule(choice=choices, to=choices)
    def undelete(self, choice, to):
        gone = [each for each in self.pictures if not each.path and each.subject not in self.frozen]
        if (path := self.free_path(to)) and gone:
            (picture := gone[choice % len(gone)]).path = path
            self.write(picture)
            self.frozen.add(picture.subject)

    @precondition(lambda self: self.touched)
    @rule(by_watching=st.booleans())
    def scan(self, by_watching):
        if by_watching:
            (source,) = self.engine.collections.sources(self.name)
            self.engine.runner.look_for_changes(source, self.touched, set())
        else:
            self.engine.imports.rescan(self.name)
        self.finish_jobs()
        for picture in self.deleted:
            if not picture.removed_with:
                self.pass_on(picture)
        self.compare()

    @rule(choice=choices)
    def curate(self, choice):
        if picture := self.visible(choice):
            picture.title = f"Title {next(self.clock)}"
            sheet = f"file,title\n{self.root / picture.path},{picture.title}"
            assert len(self.engine.records.attach(self.name, sheet.encode()).matches) == 1
            self.engine.albums.add(self.album, [picture.id])
            if picture.data not in [each.data for each in self.album_shows()]:
                self.in_album.append(picture)
            self.compare()

    @rule(choice=choices)
    def remove(self, choice):
        if picture := self.visible(choice):
            self.engine.pictures.remove(picture.id)
            picture.removed_with = picture
            twin = self.twin(picture)
            if twin and not twin.path and not twin.removed_with:
                twin.removed_with = picture
            self.pass_on(picture)
            self.compare()

    @rule(choice=choices)
    def restore(self, choice):
        self.scan(by_watching=False)
        removed = [each for each in self.pictures if each.removed_with is each and each.path]
        if removed:
            picture, listed = (
                removed[choice % len(removed)],
                self.engine.pictures.removed(self.name),
            )
            (removal,) = (each for each in listed if each.picture_id == picture.id)
            restored = self.engine.pictures.restore(removal.id)
            assert isinstance(restored, Entry)
            self.finish_jobs()
            for each in self.pictures:
                each.removed_with = None if each.removed_with is picture else each.removed_with
            self.compare()

    def teardown(self):
        if self.pictures:
            self.scan(by_watching=False)
            assert list(self.engine.maintenance.check()) == []
            self.engine.collections.delete(self.name)
            self.finish_jobs()

    def compare(self):
        seen = {each.path: each for each in self.engine.for_visitors().pictures.browse(self.name)}
        expected = {each.path: each for each in self.pictures if each.is_visible}
        assert seen.keys() == expected.keys()
        for picture in self.pictures:
            picture.looks += () if picture.image in picture.looks else (picture.image,)
        for path, picture in expected.items():
            if picture.id is None:
                assert seen[path].id not in {each.id for each in self.pictures}
                picture.id = seen[path].id
            assert (seen[path].id, seen[path].title) == (picture.id, picture.title)
            assert self.engine.pictures.original(picture.id) == picture.data
        shown = [each.id for each in self.album_shows()]
        listed = [each.id for each in self.engine.albums.pictures(self.album)]
        assert listed == shown or (len({*shown}) < len(shown) and {*listed} == {*shown})
        album = self.engine.albums.get(self.album)
        assert (album.size, album.missing) == (len(listed), len(self.in_album) - len(shown))
        self.touched, self.changed, self.frozen, self.deleted = set(), set(), set(), []

    def album_shows(self):
        options = ((each, self.stand_ins.get(each), self.twin(each)) for each in self.in_album)
        shown = (next((p for p in each if p and p.is_visible), None) for each in options)
        return list(filter(None, shown))

    def pass_on(self, picture):
        twin = self.twin(picture) or (None if picture.removed_with else self.edited_twin(picture))
        if twin and twin.is_visible:
            twin.title = twin.title or picture.title
            for each in self.in_album:
                if picture in (each, self.stand_ins.get(each)):
                    self.stand_ins[each] = twin

    def family(self, picture):
        return [each for each in self.pictures if each.subject == picture.subject]

    def twin(self, picture):
        others = (each for each in self.family(picture) if each is not picture)
        return next((each for each in others if each.data == picture.data), None)

    def edited_twin(self, picture):
        """Return the copy that once had the picture's bytes, or has or had its pixels."""
        others = (each for each in self.family(picture) if each is not picture)
        return next((each for each in others if picture.image in each.looks), None)

    def has_removed_twin(self, picture):
        return any(each.removed_with for each in self.family(picture) if each is not picture)

    def is_edited(self, picture):
        return picture.subject in self.changed

    def visible(self, choice):
        self.scan(by_watching=False)
        some = [each for each in self.pictures if each.is_visible]
        return some[choice % len(some)] if some else None

    def changeable(self, choice):
        some = [each for each in self.pictures if each.path and each.subject not in self.frozen]
        picture = some[choice % len(some)] if some else None
        if picture and len(self.family(picture)) > 1:
            self.frozen.add(picture.subject)
        return picture

    def copyable(self, choice):
        picture = self.changeable(choice)
        is_alone = picture and len(self.family(picture)) == 1
        return picture if is_alone and picture.subject not in self.changed else None

    def free_path(self, choice):
        free = [path for path in PATHS if not (self.root / path).exists()]
        return free[choice % len(free)] if free else None

    def add_copy(self, picture, path):
        copy = replace(picture, path=path, id=None, title=None, looks=(), modified=next(self.clock))
        self.pictures.append(copy)
        self.write(copy)
        self.frozen.add(picture.subject)

    def rename(self, picture, path):
        self.unlink(picture)
        picture.path = path
        self.write(picture)

    def unlink(self, picture):
        (self.root / picture.path).unlink()
        self.touched.add(self.root / picture.path)
        picture.path = None

    def save(self, picture):
        for each in self.in_album:
            is_shown = any(p and p.is_visible for p in (each, self.stand_ins.get(each)))
            if not (is_shown or picture.removed_with) and self.twin(each) is picture:
                self.stand_ins[each] = picture
        picture.modified = next(self.clock)
        (note := PngInfo()).add_text("Comment", str(picture.modified))
        picture.data = encoded(picture.image, pnginfo=note, compress_level=1)
        self.write(picture)

    def write(self, picture):
        (path := self.root / picture.path).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(picture.data)
        os.utime(path, (picture.modified, picture.modified))
        self.touched.add(path)
        self.changed.add(picture.subject)

    def finish_jobs(self):
        while self.engine.runner.run_batch():
            pass


@chiefly_on("sqlite")
@pytest.mark.parametrize("examples", [6, thorough(150)])
def test_pictures_keep_their_identity_and_their_work(engine, tmp_path, monkeypatch, examples):
    monkeypatch.setattr(folders, "SETTLING_SECONDS", 0)
    names = (f"run {number}" for number in itertools.count())
    run_state_machine_as_test(
        lambda: Archive(engine, tmp_path, next(names)),
        settings=settings(max_examples=examples, stateful_step_count=40, phases=[Phase.generate]),
    )
