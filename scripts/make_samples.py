"""This script makes the sample collection, and its first query, from photographs that are free.

`lookalike/samples/CREDITS.md` says whose they are.
"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageOps
from skimage import data

ROOT = Path(__file__).parents[1]
PHOTOS = {
    "photos": ("astronaut", "camera", "cat", "coffee", "coins", "hubble_deep_field", "rocket"),
    "textures": ("brick", "grass", "gravel"),
}
QUERY_BOX = (168, 16, 416, 300)
_SIDE = 640


def photo(name: str) -> Image.Image:
    image = Image.fromarray(getattr(data, name)()).convert("RGB")
    image.thumbnail((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    return image


def with_cup(scene: str, width: int, place: tuple[int, int], *, mirrored: bool) -> Image.Image:
    """Return a scene with the cup and its saucer pasted into it."""
    cup = photo("coffee")
    ImageDraw.Draw(mask := Image.new("L", cup.size)).ellipse((78, 68, 478, 388), 255)
    ImageDraw.Draw(mask).ellipse((172, 18, 410, 206), 255)
    cup.putalpha(mask.filter(ImageFilter.GaussianBlur(2)))
    cup = ImageOps.contain(cup.crop(mask.getbbox()), (width, width), Image.Resampling.LANCZOS)
    cup = ImageOps.mirror(cup) if mirrored else cup
    image = photo(scene)
    image.paste(cup, place, cup)
    return image


def shapes() -> dict[str, Image.Image]:
    """Return a few silhouettes, for the methods that compare shapes."""
    horse = ImageOps.expand(Image.fromarray(data.horse()).convert("L"), 30, 255)
    turned = ImageOps.mirror(horse).rotate(25, expand=True, fillcolor=255)
    found = {"horse": horse, "horse-turned": turned}
    for points in (5, 6):
        turns = np.exp(1j * np.pi * (np.arange(2 * points) / points - 0.5))
        corners = 200 + 200j + turns * np.tile([170, 75], points)
        found[f"star-{points}"] = star = Image.new("L", (400, 400), 255)
        ImageDraw.Draw(star).polygon([(each.real, each.imag) for each in corners], 0)
    return found


def main() -> None:
    made = {f"{kind}/{name}": photo(name) for kind, names in PHOTOS.items() for name in names}
    made["collages/cup-on-grass"] = with_cup("grass", 180, (70, 90), mirrored=False)
    made["collages/cup-at-the-launch"] = with_cup("rocket", 150, (100, 200), mirrored=True)
    made |= {f"shapes/{name}": image for name, image in shapes().items()}
    for name, image in made.items():
        path = ROOT / f"lookalike/samples/pictures/{name}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, quality=85)
    query = photo("coffee").rotate(8, Image.Resampling.BICUBIC).crop(QUERY_BOX)
    query.save(ROOT / "static/sample-query.jpg", quality=70)


if __name__ == "__main__":
    main()
