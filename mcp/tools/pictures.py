from dataclasses import dataclass
from io import BytesIO

MAX_SIDE = 2000  # Pixels. Claude refuses more once a conversation has many images.
MAX_BYTES = 700_000  # In Base64 this stays under the 1 MB that Claude's desktop client takes.


@dataclass(frozen=True)
class ToolImage:
    image: bytes
    media_type: str


def fitted(body: bytes, media_type: str) -> ToolImage:
    from PIL import Image  # It is imported late, since few servers are ever asked for a figure.

    from papers.formats.jats.images import displayable, encoded

    with Image.open(BytesIO(body)) as opened:
        if len(body) <= MAX_BYTES and max(opened.size) <= MAX_SIDE:
            return ToolImage(body, media_type)
        image, side = displayable(opened), min(max(opened.size), MAX_SIDE)
    while True:
        image.thumbnail((side, side))
        if len(body := encoded(image, "JPEG")) <= MAX_BYTES:
            return ToolImage(body, "image/jpeg")
        side = side * 3 // 4
