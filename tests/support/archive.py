"""A small collection with some of the owner's work in it, whose files a test can change."""

from tests.support.drawing import encoded, photos, write_files
from tests.support.looking import entries
from tests.support.tagging import with_segment, xmp


class Archive:
    """A public collection whose picture a/0.jpg has a title and a place in an album."""

    def __init__(self, engine, folder):
        self.engine, self.folder = engine, photos(folder)
        engine.import_path(folder, "c", ["global"])
        engine.collections.publish("c")
        engine.records.attach("c", b"file,title\na/0.jpg,Dawn")
        self.id = entries(engine)["a/0.jpg"].id
        self.album = engine.albums.create("Picks", [self.id]).id

    def rescan(self):
        return [self.engine.jobs.wait(job.id).tally for job in self.engine.imports.rescan("c")]

    def rate(self, path, stars=5):
        packet = b"http://ns.adobe.com/xap/1.0/\0" + xmp(xmp_Rating=stars)
        (self.folder / path).write_bytes(with_segment(self.read(path), 0xFFE1, packet))

    def read(self, path):
        return (self.folder / path).read_bytes()

    def write(self, path, image, **options):
        write_files(self.folder, {path: encoded(image, "JPEG", quality=90, **options)})

    def assert_work_is_at(self, path):
        picture = entries(self.engine)[path]
        assert (picture.id, picture.title) == (self.id, "Dawn")
        assert [each.id for each in self.engine.albums.pictures(self.album)] == [self.id]

    def public(self):
        return {each.path for each in self.engine.for_visitors().pictures.browse("c")}

    def groups(self):
        self.engine.jobs.wait(self.engine.duplicates.find("c").id)
        return self.engine.duplicates.groups("c")
