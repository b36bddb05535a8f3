"""WebP and AVIF, whose encoders take the whole picture in one call.

That call can last minutes and cannot be interrupted, so it runs in a process that can be ended.
"""

import os
import pickle
import shutil
import sys
from abc import abstractmethod
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from panoloom.errors import OutputError
from panoloom.files.colour import embeddable
from panoloom.files.encoders.base import Encoder
from panoloom.files.encoders.blocks import exif_block, xmp_packet
from panoloom.files.encoders.jpeg import FULL_CHROMA_FROM_QUALITY
from panoloom.files.layout import Samples
from panoloom.files.targets import atomic_file

_PROCESS_BYTES = 96 << 20
# libaom's bytes depend on the number of threads. So that is fixed, and the cores are limited.
_CODEC_THREADS = 16


class WholeEncoder(Encoder):
    _saver: ClassVar[str]

    @property
    def join_bytes(self) -> int:
        codec = self._codec_bytes_a_pixel() * self.layout.width * self.layout.height
        return super().join_bytes + self.layout.nbytes + codec + _PROCESS_BYTES

    def write(self, path: Path, strips: Iterable[bytes], *, overwrite: bool, threads: int) -> None:
        import subprocess  # Slow to import, and no other format needs it.

        with (
            atomic_file(path, overwrite=overwrite) as file,
            subprocess.Popen(
                [sys.executable, str(Path(__file__).with_name("whole_process.py"))],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env={**os.environ, "VIPS_CONCURRENCY": str(_CODEC_THREADS)},
            ) as process,
        ):
            assert process.stdin and process.stdout
            try:
                with suppress(BrokenPipeError):
                    pickle.dump(self._job(threads), process.stdin)
                    process.stdin.writelines(strips)
                    process.stdin.flush()
                shutil.copyfileobj(process.stdout, file)
                if process.wait():
                    raise OutputError(
                        f"{path}: the encoder failed, perhaps for lack of memory; "
                        "write a TIFF (.tif) or use --max-size"
                    )
            finally:
                process.kill()
                process.wait()
                with suppress(BrokenPipeError):
                    process.stdin.close()

    def _encode(self, strip: Samples) -> bytes:
        return strip.tobytes()

    def _job(self, threads: int) -> dict[str, object]:
        layout, metadata = self.layout, self.metadata
        return {
            "shape": (layout.width, layout.height, layout.channels),
            "deep": layout.deep,
            "profile": embeddable(metadata.profile, grey=False),  # Grey is stored as colour.
            "exif": exif_block(layout, metadata),
            "xmp": xmp_packet(layout, metadata),
            "cores": threads,
            "saver": self._saver,
            "options": {"Q": self.quality, **self._options()},
        }

    @abstractmethod
    def _options(self) -> dict[str, object]: ...

    @abstractmethod
    def _codec_bytes_a_pixel(self) -> int: ...


class WebpEncoder(WholeEncoder):
    _saver = "webpsave_buffer"

    def _options(self) -> dict[str, object]:
        return {"effort": 1}

    def _codec_bytes_a_pixel(self) -> int:
        return 16 if self.layout.alpha else 6


class AvifEncoder(WholeEncoder):
    _saver = "heifsave_buffer"

    def _options(self) -> dict[str, object]:
        return {
            "compression": "av1",
            "effort": 0,
            "bitdepth": 10 if self.layout.deep else 8,
            "subsample_mode": "on" if self.quality < FULL_CHROMA_FROM_QUALITY else "off",
        }

    def _codec_bytes_a_pixel(self) -> int:
        return (48 if self.layout.alpha else 38) + 26 * self.layout.deep
