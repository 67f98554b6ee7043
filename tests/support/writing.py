"""Pictures with text in them."""

from PIL import Image, ImageDraw, ImageFont


def written(text, size=(480, 160), at=(30, 30), height=28):
    image = Image.new("RGB", size, "white")
    ImageDraw.Draw(image).text(at, text, "black", ImageFont.load_default(height), spacing=14)
    return image


def inked_box(image):
    """Where its dark pixels lie, in fractions."""
    box = image.convert("L").point(lambda level: 255 * (level < 128)).getbbox()
    return [side / length for side, length in zip(box, image.size * 2, strict=True)]
