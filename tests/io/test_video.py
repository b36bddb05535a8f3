"""Reading videos: numbers, turns, colours, damage, and what must not be opened."""

from fractions import Fraction

import av
import numpy as np
import pytest

import films
from panoloom import PhotoError
from panoloom.io import icc
from panoloom.io.sources import read_header, read_pixels
from panoloom.io.video import is_video, open_video
from panoloom.scene.frame import Source

FRAMES = films.slide(films.route((0, 1), (2.36, 1), step=0.04), (160, 120))
GOOD = {"bit_rate": 3_000_000, "gop_size": 12}
KINDS = {
    "phone.mp4": ("libx264", {"gop_size": 12, "muxer": {"movflags": "faststart"}}),
    "open-gop.mov": ("libx264", {"options": {"x264-params": "open-gop=1:keyint=12:b-adapt=0"}}),
    "fragments.mp4": ("libx264", {"gop_size": 12, "muxer": {"movflags": "frag_keyframe"}}),
    "hevc.mov": ("libx265", {"options": {"x265-params": "keyint=12:log-level=none:pools=none"}}),
    "screen.mkv": ("libx264", {"gop_size": 12}),
    "web.webm": ("libvpx", GOOD),
    "camcorder.m2ts": ("libx264", {"gop_size": 12}),
    "stream.ts": ("libx264", {"gop_size": 12}),
    "dvd.mpg": ("mpeg2video", GOOD | {"max_b_frames": 2}),
    "old.avi": ("mpeg4", GOOD),
    "microscope.avi": ("mjpeg", {"pix_fmt": "yuvj422p", "bit_rate": 9_000_000}),
    "raw.avi": ("rawvideo", {"pix_fmt": "bgr24"}),
    "editor.mov": ("prores", {"pix_fmt": "yuv422p10le"}),
    "windows.wmv": ("wmv2", GOOD),
    "lossless.mov": ("png", {"pix_fmt": "rgb24"}),
}


def film(folder, name):
    codec, settings = KINDS[name]
    return films.write(folder / name, FRAMES, codec, **settings)


def picture(path, frame=0):
    return read_pixels(Source(0, path, frame=frame)).pixels


def error(a, b):
    return np.abs(a.astype(float) - b).mean()


def which(pixels):
    pixels = pixels / 257 if pixels.dtype == np.uint16 else pixels
    return int(np.argmin([error(pixels, frame) for frame in FRAMES]))


@pytest.mark.parametrize("name", KINDS)
def test_a_frame_has_its_number_and_the_same_pixels_in_a_pass_and_alone(tmp_path, name):
    video = open_video(path := film(tmp_path, name))
    stills = list(video.stills(threads=3))
    assert None not in stills
    assert [still.number for still in stills] == list(range(len(FRAMES)))
    for number in (0, 11, 12, 22, 23, 37, 59):
        assert which(pixels := video.picture(stills[number])) == number
        assert np.array_equal(picture(path, number), pixels)
        assert stills[number].luma()[0].shape == (120, 160, 1)
    with pytest.raises(PhotoError, match="frame 60 is damaged or missing"):
        picture(path, 60)


def test_frames_that_trimming_hides_are_not_counted(tmp_path):
    with av.open(film(tmp_path, "phone.mp4")) as whole, av.open(tmp_path / "cut.mp4", "w") as cut:
        stream = cut.add_stream_from_template(whole.streams.video[0])
        for packet in filter(lambda one: one.size, whole.demux()):
            back = 5 * packet.duration
            packet.pts, packet.dts, packet.stream = packet.pts - back, packet.dts - back, stream
            cut.mux(packet)
    stills = list(open_video(tmp_path / "cut.mp4").stills(1))
    assert [still and still.number for still in stills] == list(range(55))
    assert [which(picture(tmp_path / "cut.mp4", k)) for k in (0, 30)] == [5, 35]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("quarters", range(4))
def test_frames_are_turned_as_the_tag_says(tmp_path, quarters, mirrored):
    path = films.write(tmp_path / "a.mp4", FRAMES[:1], turn=(90 * quarters, mirrored))
    upright = np.rot90(FRAMES[0], quarters)[:, :: -1 if mirrored else 1]
    header = read_header(Source(0, path))
    assert (header.height, header.width, 3) == upright.shape
    assert error(picture(path), upright) < 12


def patch(rgb, red, blue, *, full, bits=8, size=(64, 48)):
    """A plain frame, by the equations of a matrix with these weights."""
    r, g, b = rgb
    y, unit = red * r + (1 - red - blue) * g + blue * b, 2 ** (bits - 8)
    yuv = np.array([y, (b - y) / (2 - 2 * blue), (r - y) / (2 - 2 * red)])
    scale, black = (2**bits - 1, 0) if full else (unit * np.array([219, 224, 224]), 16)
    frame = av.VideoFrame(*size, "yuv420p" if bits == 8 else f"yuv420p{bits}le")
    levels = np.rint(yuv * scale + unit * np.array([black, 128, 128]))
    for plane, level in zip(frame.planes, levels, strict=True):
        np.frombuffer(plane, "u1" if bits == 8 else "u2")[:] = level
    return frame


def one_frame(path, frame, **tags):
    return films.write(path, [frame], options={"crf": "1"}, pix_fmt=frame.format.name, **tags)


BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)


@pytest.mark.parametrize("bits", [8, 10])
@pytest.mark.parametrize("full", [False, True])
@pytest.mark.parametrize(
    ("weights", "tag", "width"),
    [(BT601, 6, 1280), (BT709, 1, 64), (BT2020, 9, 64), (BT601, 2, 64), (BT709, 2, 1280)],
)
def test_colours_follow_the_range_and_the_matrix(tmp_path, weights, tag, width, full, bits):
    for k, colour in enumerate([(0.9, 0.3, 0.1), (0.04, 0.04, 0.04), (0.96, 0.96, 0.96)]):
        frame = patch(colour, *weights, full=full, bits=bits, size=(width, 48))
        path = one_frame(tmp_path / f"{k}.mp4", frame, colorspace=tag, color_range=1 + full)
        pixels = picture(path)
        assert pixels.dtype == (np.uint8 if bits == 8 else np.uint16)
        assert pixels[20, 20] / np.iinfo(pixels.dtype).max == pytest.approx(colour, abs=2 / 255)


@pytest.mark.parametrize(("curve", "signals"), [(18, (0.38, 0.75, 1)), (16, (0.38, 0.58, 0.752))])
def test_hdr_shows_a_grey_card_as_grey_and_keeps_its_highlights(tmp_path, curve, signals):
    levels = []
    for signal in signals:  # A grey card, paper and the peak, as ITU-R BT.2408 lists them.
        frame = patch([signal] * 3, *BT2020, full=False, bits=10)
        tags = {"colorspace": 9, "color_primaries": 9, "color_trc": curve}
        levels.append(picture(path := one_frame(tmp_path / f"{signal}.mov", frame, **tags)).mean())
    assert np.divide(levels, 257) == pytest.approx([100, 225, 255], abs=4)
    assert read_header(Source(0, path)).format.profile == icc.named_profile("BT.2020")


@pytest.mark.parametrize("stored", ["gray", "gray16le", "yuv444p"])
def test_grey_and_odd_sizes_are_read(tmp_path, stored):
    grey = FRAMES[0][:77, :99, 1:2].repeat(3, axis=2)
    video = open_video(films.write(tmp_path / "a.mkv", [grey], "ffv1", pix_fmt=stored))
    (still,) = video.stills(1)
    assert still.luma()[0].shape == (77, 99, 1)
    assert error(video.picture(still) / (257 if "16" in stored else 1), grey) < 1


def test_pixels_are_made_square(tmp_path):
    squeezed = av.VideoFrame.from_ndarray(FRAMES[0]).reformat(120, 120)
    path = films.write(tmp_path / "a.mp4", [squeezed], sample_aspect_ratio=Fraction(4, 3))
    assert error(picture(path), FRAMES[0]) < 14


def test_an_interlaced_frame_shows_one_moment(tmp_path):
    woven = FRAMES[0].copy()
    woven[1::2] = FRAMES[3][1::2]
    path = films.write(tmp_path / "a.m2ts", [woven] * 3, options={"x264-params": "tff=1"})
    assert error(picture(path).mean(2), FRAMES[0].mean(2)) < error(woven, FRAMES[0]) / 3


def test_the_time_of_shooting_is_read(tmp_path):
    with av.open(tmp_path / "a.mov", "w") as file:
        file.metadata["creation_time"] = "2024-05-06T07:08:09Z"
        stream = file.add_stream("mpeg4", 30, width=160, height=120)
        file.mux(stream.encode(av.VideoFrame.from_ndarray(FRAMES[0])) + stream.encode())
    assert str(read_header(Source(0, tmp_path / "a.mov")).tags.date) == "2024-05-06 07:08:09"


def sound_numbers(path):
    """Of the frames that are given, all of which must be right; and whether any are missed."""
    stills = list((video := open_video(path)).stills(1))
    pictures = [video.picture(still) for still in stills if still]
    assert max(error(pixels, FRAMES[which(pixels)]) for pixels in pictures) < 13
    return list(map(which, pictures)), None in stills


@pytest.mark.parametrize("name", ["phone.mp4", "screen.mkv", "web.webm", "old.avi", "stream.ts"])
def test_a_cut_file_gives_its_start_and_says_so(tmp_path, name):
    data = (path := film(tmp_path, name)).read_bytes()
    path.write_bytes(data[: len(data) * 6 // 10])
    numbers, missed = sound_numbers(path)
    assert missed
    assert numbers[:20] == list(range(20))


@pytest.mark.parametrize("name", ["phone.mp4", "hevc.mov", "screen.mkv", "old.avi", "stream.ts"])
def test_damage_is_left_out_with_all_that_it_spoils(tmp_path, name):
    data = bytearray((path := film(tmp_path, name)).read_bytes())
    data[len(data) * 45 // 100 : len(data) // 2] = bytes(len(data) // 2 - len(data) * 45 // 100)
    path.write_bytes(data)
    numbers, missed = sound_numbers(path)
    assert missed
    assert {*range(12), *range(48, 60)} <= set(numbers)


def test_a_file_without_its_index_or_without_pictures_is_refused(tmp_path):
    data = films.write(tmp_path / "a.mp4", FRAMES).read_bytes()
    (tmp_path / "a.mp4").write_bytes(data[: len(data) // 2])
    with pytest.raises(PhotoError, match="damaged or cut short"):
        read_header(Source(0, tmp_path / "a.mp4"))
    with av.open(tmp_path / "sound.mp4", "w") as file:
        stream, silence = file.add_stream("aac", 8000), np.zeros((1, 1024), np.float32)
        (sound := av.AudioFrame.from_ndarray(silence, "fltp", "mono")).sample_rate = 8000
        file.mux(stream.encode(sound) + stream.encode())
    with pytest.raises(PhotoError, match="holds no video"):
        read_header(Source(0, tmp_path / "sound.mp4"))


@pytest.mark.usefixtures("in_an_empty_folder")
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.mp4", "ffconcat version 1.0\nfile stream.ts\n"),
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nstream.ts\n#EXT-X-ENDLIST\n"),
        ("posing.m3u8", "#EXTfree\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nstream.ts\n"),
    ],
)
@pytest.mark.parametrize("frame", [None, 0])
def test_a_list_is_not_followed_to_the_video_beside_it(tmp_path, name, text, frame):
    film(tmp_path, "stream.ts")
    (tmp_path / name).write_text(text)
    with pytest.raises(PhotoError, match=r"a video|damaged"):
        read_header(Source(0, tmp_path / name, frame=frame))


@pytest.mark.usefixtures("in_an_empty_folder")
@pytest.mark.parametrize("name", ["concat:stream.ts|stream.ts", "file:stream.ts", "%d.ts"])
def test_a_name_is_only_a_name(tmp_path, name):
    film(tmp_path, "stream.ts")
    path = films.write(tmp_path / "own.ts", FRAMES[40:43]).rename(name)
    assert is_video(path)
    assert which(picture(path)) == 40
