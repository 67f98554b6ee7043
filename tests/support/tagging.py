"""Files with metadata. Exiv2 writes none of it, so it isn't checked against itself."""

import struct

from PIL import Image

from tests.support.drawing import jpeg

_NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "photoshop": "http://ns.adobe.com/photoshop/1.0/",
}


def exif_of(taken=None, make=None, model=None, gps=None, **more):
    exif = Image.Exif()
    exif.update({tag: value for tag, value in {0x010F: make, 0x0110: model}.items() if value})
    exif.get_ifd(0x8769).update({0x9003: taken, 0xA434: more.get("lens", "")} if taken else {})
    exif.get_ifd(0x8825).update(gps or {})
    return exif


def shot(seed, *facts, **more):
    return jpeg(seed, exif=exif_of(*facts, **more))


def xmp(title=None, keywords=(), **attributes):
    """An attribute is named as in xmp_Rating."""
    names = {f"xmlns:{prefix}": address for prefix, address in _NAMESPACES.items()} | attributes
    stated = " ".join(f'{name.replace("_", ":")}="{value}"' for name, value in names.items())
    items = "".join(f"<rdf:li>{each}</rdf:li>" for each in keywords)
    body = f"<dc:subject><rdf:Bag>{items}</rdf:Bag></dc:subject>" if keywords else ""
    if title:
        item = f'<rdf:li xml:lang="x-default">{title}</rdf:li>'
        body += f"<dc:title><rdf:Alt>{item}</rdf:Alt></dc:title>"
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        f"<rdf:Description {stated}>{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def with_segment(data, marker, payload):
    return data[:2] + struct.pack(">HH", marker, len(payload) + 2) + payload + data[2:]


def with_iptc(data, *datasets):
    block = b"".join(struct.pack(">BBBH", 0x1C, 2, tag, len(text)) + text for tag, text in datasets)
    resource = b"8BIM\4\4\0\0" + struct.pack(">I", len(block)) + block + bytes(len(block) % 2)
    return with_segment(data, 0xFFED, b"Photoshop 3.0\0" + resource)


ROME = {1: "N", 2: (41, 54, 0), 3: "E", 4: (12, 30, 0)}
ARCHIVE = {
    "2008/italy/DSCN0025.jpg": shot(0, "2008:10:22 23:59:59", "NIKON", "COOLPIX P6000", ROME),
    "2008/italy/DSCN0027.jpg": shot(1, "2008:10:23 00:00:00", "NIKON", "COOLPIX P6000"),
    "2008/home/Café.jpg": shot(2, "2008:01:01 00:00:00", "Canon", "Canon EOS 5D"),
    "2008b/IMG_1.jpg": shot(3, "2009:01:01 00:00:00", "Canon", "Canon EOS 5D Mark II"),
    "2008b/IMG_1.xmp": xmp("Harbour at dusk", ["boats", "海岸"], photoshop_City="Trieste"),
    "scans/IMG_1.jpg": jpeg(4),
    "loose.jpg": shot(5, "0000:00:00 00:00:00"),
}
