"""A toy renderer and embedder for study-images.toml. It knows coloured shapes in a few places, and no more.

A real study needs an image model and an embedder such as CLIP in its place.
"""

import base64
import json
import re
import struct
import sys
import zlib
from collections.abc import Callable

WIDTH, HEIGHT, RADIUS = 360, 240, 44
COLOURS = {
    "red": b"\xd6\x3b\x2f",
    "green": b"\x2e\x9e\x5b",
    "blue": b"\x2f\x6f\xd6",
    "yellow": b"\xf5\xc5\x2b",
    "purple": b"\x8a\x4f\xc0",
    "black": b"\x20\x20\x28",
    "white": b"\xfa\xfa\xfa",
    "grey": b"\xb4\xb8\xc0",
}
# Half of a shape's width, at this distance below its centre.
SHAPES: dict[str, Callable[[int], float]] = {
    "circle": lambda down: (RADIUS**2 - down**2) ** 0.5,
    "square": lambda down: RADIUS,
    "triangle": lambda down: (down + RADIUS) / 2,
    "diamond": lambda down: RADIUS - abs(down),
}


def draw(text: str) -> list[bytearray]:
    """Returns the rows of pixels. Each clause may name one shape or the background."""
    clauses = [re.findall(r"[a-z]+", clause) for clause in re.split(r"[.,;\n]|\band\b", text.lower())]
    colours = [next((COLOURS[word] for word in words if word in COLOURS), None) for words in clauses]
    grounds = [
        colour for words, colour in zip(clauses, colours, strict=True) if colour and "background" in words
    ]
    rows = [bytearray((grounds or [COLOURS["grey"]])[0] * WIDTH) for _ in range(HEIGHT)]
    for words, colour in zip(clauses, colours, strict=True):
        x = WIDTH // 2 + 115 * (("right" in words) - ("left" in words))
        y = HEIGHT // 2 + 65 * (("bottom" in words) - ("top" in words))
        for shape in [word for word in words if word in SHAPES][:1] if colour else []:
            for down in range(-RADIUS, RADIUS):
                half = round(SHAPES[shape](down))
                rows[y + down][3 * (x - half) : 3 * (x + half)] = (colour or b"") * (2 * half)
    return rows


def png(rows: list[bytearray]) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    header = chunk(b"IHDR" + struct.pack(">IIBBBBB", WIDTH, HEIGHT, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT" + zlib.compress(b"".join(b"\0" + row for row in rows)))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND")


def rows_of(file: bytes) -> list[bytearray]:
    """Reads only what `png` writes."""
    pixels = zlib.decompress(file[41:-16])
    return [
        bytearray(pixels[start + 1 : start + 1 + 3 * WIDTH]) for start in range(0, len(pixels), 1 + 3 * WIDTH)
    ]


def embed(rows: list[bytearray]) -> list[int]:
    """The colours at the points of a coarse grid. A text is embedded as its drawing."""
    return [
        value - 128 for row in rows[10::20] for x in range(10, WIDTH, 20) for value in row[3 * x : 3 * x + 3]
    ]


for line in sys.stdin:
    request = json.loads(line)
    if "render" in request:
        reply: dict[str, object] = {"image": base64.b64encode(png(draw(request["render"]))).decode()}
    else:
        picture = draw(request["text"]) if "text" in request else rows_of(base64.b64decode(request["image"]))
        reply = {"embedding": embed(picture)}
    print(json.dumps({"id": request["id"], **reply}), flush=True)
