"""Videos of known frames, written as cameras and editors write them."""

import itertools

import av
import numpy as np

import scenes

SIZE = (320, 240)


def write(path, frames, codec="libx264", *, options=None, muxer=None, turn=None, **settings):
    """`frames` are RGB arrays or PyAV's frames. `settings` go to the codec's context."""
    frames = iter(frames)
    first = next(frames)
    quick = {"preset": "veryfast", "crf": "18"} if codec == "libx264" else {}
    with av.open(str(path), "w", container_options=muxer) as file:
        stream = file.add_stream(codec, 30, quick | (options or {}))
        stream.width, stream.height = _frame(first).width, _frame(first).height
        for name, value in ({"pix_fmt": "yuv420p", "thread_count": 1} | settings).items():
            setattr(stream.codec_context, name, value)
        if turn:
            stream.set_display_rotation(*turn)
        for frame in itertools.chain([first], frames):
            file.mux(stream.encode(_frame(frame)))
        file.mux(stream.encode())
    return path


def slide(places, size=SIZE):
    """Views of a flat sheet, at (x, y) in the sides of a frame."""
    corners = np.rint(np.multiply(places, size)).astype(int)
    return [scenes.sheet()[y : y + size[1], x : x + size[0]].copy() for x, y in corners]


def route(*corners, step=0.02):
    """Places at a steady pace along straight lines."""
    legs = (
        np.linspace(a, b, round(np.hypot(*np.subtract(b, a)) / step), endpoint=False)
        for a, b in itertools.pairwise(corners)
    )
    return np.vstack([*legs, corners[-1]])


def smeared(frame, length=9):
    """As by a quick turn."""
    padded = np.pad(frame, ((0, 0), (length // 2,) * 2, (0, 0)), "edge").astype(np.uint16)
    return (sum(padded[:, k : k + frame.shape[1]] for k in range(length)) // length).astype("u1")


def _frame(frame):
    return av.VideoFrame.from_ndarray(frame) if isinstance(frame, np.ndarray) else frame
