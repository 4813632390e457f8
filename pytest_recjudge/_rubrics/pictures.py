"""A project's picture files: known by their content, checked, and scaled down. No address is ever fetched."""

import base64
import hashlib
import io
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from .._model.pictures import content_hash, is_address, with_hash, written
from .._model.ports import Fault, Picture, Question
from .._model.request import Item, Request
from .._model.text import one_line

if TYPE_CHECKING:
    from PIL.Image import Image

MOST_BYTES = 20_000_000
MOST_PIXELS = 50_000_000
#: The longer side of what a judge is sent, in pixels.
_SIDE = 1024
# Others, such as EPS, make Pillow run a program.
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "AVIF")
#: Scaled to under half its size and under this many pixels across, a picture cannot be made out.
_NARROWEST = 200
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\s+oid sha256:([0-9a-f]{64})")


class _Unusable(Exception):
    """The rest of a sentence that begins with the picture's name."""


class Pictures:
    """With `replaying`, a hash stands for its file, since no picture will be sent."""

    def __init__(self, root: Path, *, replaying: bool = False) -> None:
        self._root = root.resolve()
        self._replaying = replaying
        self._hashes: dict[tuple[Path, int, int], str] = {}
        self._sound: set[str] = set()

    def pinned(self, request: Request, recorded: Callable[[], Request | None]) -> Request:
        """With each file's hash after its path. A file that is not here keeps the hash that was `recorded` for it."""
        lists = [request.items, *request.draws]
        if not any(item.images for items in lists for item in items):
            return request
        known = cache(lambda: _by_path(recorded()))

        def pin(reference: str) -> str:
            if is_address(reference) or content_hash(reference):
                return reference
            with suppress(_Unusable):
                if not self._inside(reference).exists():
                    return known().get(reference, reference)
                return with_hash(reference, self._hash(self._file(reference)))
            return reference

        def pin_all(items: Sequence[Item]) -> list[Item]:
            return [item.model_copy(update={"images": [*map(pin, item.images)]}) for item in items]

        first, *further = map(pin_all, lists)
        return request.model_copy(update={"items": first, "draws": further})

    def problem(self, reference: str) -> str | None:
        """Why a judge cannot be shown it. Only a file's header is read, so that an oversized one costs no time."""
        if is_address(reference) or (self._replaying and content_hash(reference)):
            return None
        try:
            path = self._unchanged(reference)
            if reference not in self._sound:
                with _opened(path) as image:
                    _check_shape(*image.size)
                    self._sound.add(reference)
        except _Unusable as error:
            return _sentence(reference, error)
        return None

    def attached(self, question: Question, references: Sequence[str]) -> Question:
        return replace(question, pictures=[self._picture(reference) for reference in references])

    def thumbnail(self, reference: str, side: int = 160) -> str | None:
        """A data URL. None for an address, and for a file that is gone or is no longer the one that was judged."""
        if not is_address(reference):
            with suppress(_Unusable):
                return _data_url(self._unchanged(reference), side)
        return None

    def _picture(self, reference: str) -> Picture:
        if is_address(reference):
            return Picture(lambda: reference, address=reference)
        return Picture(partial(self._for_a_judge, reference))

    def _for_a_judge(self, reference: str) -> str:
        try:
            return _data_url(self._unchanged(reference), _SIDE)
        except _Unusable as error:
            raise Fault("unsupported", _sentence(reference, error)) from None

    def _inside(self, reference: str) -> Path:
        try:
            path = (self._root / written(reference).replace("\\", "/")).resolve()
            if path.is_relative_to(self._root):
                # So that a name which no file can have is found out here.
                path.exists()
                return path
        except (OSError, ValueError, RuntimeError):
            raise _Unusable("is no path of a file. Give a path from the project's root, or an address") from None
        raise _Unusable("lies outside the project, so it is not read. Move it into the project")

    def _file(self, reference: str) -> Path:
        path = self._inside(reference)
        if not path.is_file():
            raise _Unusable("is missing. Give its path from the project's root")
        if path.stat().st_size > MOST_BYTES:
            raise _Unusable(f"is larger than {MOST_BYTES // 10**6} MB. Scale it down")
        return path

    def _unchanged(self, reference: str) -> Path:
        path = self._file(reference)
        if self._hash(path) != content_hash(reference):
            raise _Unusable("is no longer the file that was recorded. Restore it, or record the version again")
        return path

    def _hash(self, path: Path) -> str:
        status = path.stat()
        state = path, status.st_mtime_ns, status.st_size
        if state not in self._hashes:
            try:
                content = path.read_bytes()
            except OSError as error:
                raise _Unusable(f"cannot be read: {error.strerror}") from None
            # A pointer of Git LFS holds the hash of the picture that it stands for.
            pointer = _LFS_POINTER.match(content)
            hashed = pointer[1].decode() if pointer else hashlib.sha256(content).hexdigest()
            self._hashes[state] = hashed[:32]
        return self._hashes[state]


def _sentence(reference: str, error: _Unusable) -> str:
    return f"the picture {one_line(written(reference), 120)} {error}"


def _by_path(request: Request | None) -> Mapping[str, str]:
    if request is None:
        return {}
    items = [item for items in (request.items, *request.draws) for item in items]
    return {written(reference): reference for item in items for reference in item.images}


@contextmanager
def _opened(path: Path) -> Iterator["Image"]:
    from PIL import Image

    too_large = _Unusable(f"has more than {MOST_PIXELS // 10**6} million pixels. Scale it down")
    # Older releases of Pillow have no AVIF.
    formats = [name for name in _FORMATS if name in Image.registered_extensions().values()]
    try:
        with warnings.catch_warnings(action="ignore", category=Image.DecompressionBombWarning):
            image = Image.open(path, formats=formats)
        with image:
            if image.width * image.height > MOST_PIXELS:
                raise too_large
            yield image
    except Image.DecompressionBombError:
        raise too_large from None
    except (OSError, ValueError, SyntaxError):
        with suppress(OSError):
            if _LFS_POINTER.match(path.read_bytes()):
                remedy = "Run `git lfs pull`, or give actions/checkout `lfs: true`"
                raise _Unusable(f"is only a Git LFS pointer. {remedy}") from None
        raise _Unusable(f"is damaged, or is none of {', '.join(formats)}. Save it again as one of those") from None


def _check_shape(width: int, height: int) -> None:
    scale = _SIDE / max(width, height)
    across = round(min(width, height) * scale)
    if scale < 0.5 and across < _NARROWEST:
        raise _Unusable(
            f"is {width:,} × {height:,} pixels, and would be only {across} across for the judge. Cut it into several"
        )


def _data_url(path: Path, side: int) -> str:
    """Upright, opaque, and without its metadata, which may say where it was taken."""
    from PIL import Image, ImageOps

    with _opened(path) as image:
        image.draft("RGB", (side, side))
        upright = ImageOps.exif_transpose(image)
        if upright.mode.startswith("I"):
            # Pillow would clip 16 bits of grey to 8, which leaves nearly everything white.
            upright = upright.convert("I").point(lambda grey: grey / 257).convert("L")
        upright = upright.convert("RGBA")
    upright.thumbnail((side, side))
    flat = Image.new("RGB", upright.size, (_background(upright),) * 3)
    flat.paste(upright, mask=upright)
    encoded = io.BytesIO()
    flat.save(encoded, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(encoded.getvalue()).decode()}"


def _background(picture: "Image") -> int:
    """White, black or grey: whichever hides least of the outlines that border on transparency."""
    from PIL import ImageChops, ImageFilter

    alpha = picture.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return 255
    near_transparency = alpha.filter(ImageFilter.MinFilter(3)).point(lambda opacity: 255 * (opacity < 255))
    outlines = ImageChops.darker(alpha, near_transparency)
    by_brightness = picture.convert("L").histogram(outlines)

    def hidden(background: int) -> int:
        return sum(count for brightness, count in enumerate(by_brightness) if abs(brightness - background) < 48)

    return min((255, 0, 128), key=hidden)
