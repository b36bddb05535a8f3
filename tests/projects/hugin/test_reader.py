"""The text of a .pto, as people save it and as accidents leave it."""

import random
import re
from contextlib import suppress

import numpy as np
import pytest

import scenes
from panoloom import CanvasError, PhotoError, Project, ProjectError

pytestmark = pytest.mark.filterwarnings("error", "ignore::panoloom.scene.errors.LossWarning")

TEXT = """# hugin project file
#hugin_ptoversion 2
p f2 w360 h180 v360  k0 E1 R0 S100,260,50,130 n"TIFF_m c:LZW r:CROP"
m i0
#-hugin  cropFactor=1
i w96 h72 f0 v60.5 Ra0 Eev1.1 Er1 Eb1 r1 p2 y-15 TrX0 TrZ0 Tpy0 j0 a0.01 b-0.02 c0 d1 e-1 g0 t0 \
Va1 Vb-0.1 Vx0 S2,94,2,70 Vm5 n"photos/a.png"
i w96 h72 f0 v=0 Ra=0 Eev0.9 Er1 Eb1 r0 p1.5e-07 y20 TrX0 TrZ0 Tpy0 j0 a=0 b=0 c=0 d=0 e=0 g=0 t=0 \
Va=0 Vb=0 Vx=0 Vm5 n"photos/é.png"
v y1
v
c n1 N0 x20 y30 X71 Y33 t0
k i0 t0 p"10 10 30 10 30 30"
k i1 t1 p"10 10 30 10 30 30"
"""


@pytest.fixture
def pto(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in ("a.png", "é.png"):
        scenes.save(tmp_path / "photos" / name, scenes.sheet(0, 96, 72))
    return tmp_path / "a.pto"


def as_json(pto, data):
    pto.write_bytes(data)
    Project.load(pto).save(pto.with_suffix(".json"), overwrite=True)
    return pto.with_suffix(".json").read_text()


SAME = {
    "BOM": TEXT.encode("utf-8-sig"),
    "CRLF": TEXT.replace("\n", "\r\n").encode(),
    "CR": TEXT.replace("\n", "\r").encode(),
    "tabs and indents": TEXT.replace(" ", "\t").replace("\n", " \n\n  ").encode(),
    "backslashes": TEXT.replace("photos/", "photos\\").encode(),
    "another machine's drive": TEXT.replace("photos/", "Q:\\Users\\me\\photos\\").encode(),
    "a Latin-1 comment": b"# \xe9t\xe9\n" + TEXT.encode(),
    "notes after the end": f"{TEXT}*\nanything".encode(),
}


@pytest.mark.parametrize("data", SAME.values(), ids=SAME)
def test_other_ways_to_save_give_the_same_project(pto, data):
    assert as_json(pto, data) == as_json(pto, TEXT.encode())


def test_a_control_point_may_name_the_later_photo_first(pto):
    pto.write_bytes(TEXT.encode())
    [link] = Project.load(pto).panoramas[0].links
    assert (link.a, link.b, link.ties.tolist()) == (0, 1, [[71, 33, 20, 30]])


REFUSED = {
    "UTF-16": TEXT.encode("utf-16"),
    "line 7: the name .* is not UTF-8": TEXT.encode("latin-1"),
    "one p line": b"",
    "line 1: '{}' is not a line": b"{}",
    **{
        cause: TEXT.replace(old, new, 1).encode()
        for old, new, cause in [
            ("v60.5", "v60,5", "line 6: v must be a number such as 12.5, not '60,5'"),
            ("y20", "ynan", "line 7: 'ynan' is not a key and its value"),
            ("y20", "y-nan", "line 7: y must be a number"),
            ("v60.5", "v=1", "line 6: v must be linked to an earlier image"),
            ('a.png"', "a.png", "line 6: .* is not a key and its value"),
            ("n1 N0", "n2 N0", "line 10: n must be a number from 0 to 1"),
            ("30 30", "30", "line 11: p must be x and y"),
            ("w96 h72", "w90000 h72000", "line 6: the photo has more than"),
            ("S100,260", "S400,500", "line 3: S must be a part of the canvas"),
            ("w360 h180 v360  k0 E1 R0 S100,260,50,130", "w900000 h450000 v360", "far more"),
            ("m i0", "o f0 y0", "PTStitcher"),
        ]
    },
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(pto, cause):
    pto.write_bytes(REFUSED[cause])
    with pytest.raises(ProjectError, match=rf"a\.pto: .*{cause}"):
        Project.load(pto)


def test_masks_cannot_take_all_memory(pto):
    lines = (f'i w8 h8 v50 n"none.png"\nk i{k} p"0 0 {9 + k} 0 0 9"\n' for k in range(1001))
    pto.write_text("p w100 h100 v50\n" + "".join(lines))
    with pytest.raises(ProjectError, match="line 2002: more than 1000 photos have masks"):
        Project.load(pto)


_VALUES = "0 1 2 3 4 8 19 21 -1 0.5 -0.3 0.02 1e-9 1e-320 90 179 180 360 4e3 2e5 1e9 1e999 =0 =7"


def damaged(rng):
    text = TEXT.replace("photos/", "gone/") if rng.random() < 0.3 else TEXT
    if rng.random() < 0.3:
        text = text.replace("f2 w360 h180 v360", "f0 w360 h180 v100").replace("TrX0", "TrX0.1")
    for _ in range(rng.randint(1, 4)):
        at, lines = rng.randrange(len(text)), text.splitlines(keepends=True)
        kind = rng.random()
        if kind < 0.8:
            start, end = rng.choice([m.span() for m in re.finditer(r"=?-?\d[\d.]*", text)])
            text = text[:start] + rng.choice(_VALUES.split()) + text[end:]
        elif kind < 0.9:
            text = text[:at] + rng.choice('"\n\0 ,=#{é\\') + text[at + rng.randrange(9) :]
        else:
            lines[rng.randrange(len(lines))] = rng.choice(lines)
            text = "".join(lines)
    return text.encode()


def test_a_damaged_file_is_refused_or_usable(pto):
    rng, usable = random.Random(0), 0
    for _ in range(200):
        pto.write_bytes(damaged(rng))
        try:
            [panorama] = Project.load(pto).panoramas
        except ProjectError as error:
            # That would be Python's own message, passed on.
            assert "not a sound project file" not in str(error)
            continue
        assert np.isfinite(panorama.rms)
        with suppress(PhotoError, CanvasError):
            region = 0, 0, min(panorama.width, 200), min(panorama.height, 100)
            usable += panorama.render(region=region, threads=1).any()
    assert 40 < usable < 160
