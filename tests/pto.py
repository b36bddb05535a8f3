"""Making .pto files, and asking Hugin's own programs (Debian's hugin-tools) about them."""

import functools
import re
import subprocess
import warnings
from dataclasses import replace

import numpy as np
import pyvips

import given
import scenes
from panoloom import Camera, Project
from panoloom.projects.hugin.crops import holds
from panoloom.scene.errors import LossWarning

VIEWS = scenes.row(2, pitch=8, roll=-4)
SPHERE = "f2 w2400 h1200 v360"


def run(*command, text=None):
    return subprocess.run(command, input=text, text=True, capture_output=True, check=True).stdout


def crop_of(pto):
    found = re.search(r"^p .* S(\d+),(\d+),(\d+),(\d+)", pto.read_text("utf-8"), re.MULTILINE)
    return [int(edge) for edge in found.groups()] if found else [0, None, 0, None]


def nona(pto):
    """Hugin's picture, with alpha."""
    run("nona", "-m", "PNG", "-o", pto.with_name("nona"), pto)
    return pyvips.Image.new_from_buffer(pto.with_name("nona.png").read_bytes(), "").numpy()


def disagreement(panorama, pto, orientation=1):
    """The largest distance on the canvas between our places for pixels and pano_trafo's."""
    worst = []
    for i, camera in enumerate(panorama.cameras):
        y, x = np.indices((camera.height, camera.width))
        stored = np.rot90(np.dstack([x, y]), {1: 0, 6: 1, 3: 2, 8: 3}[orientation])
        rows, columns = (np.linspace(0, side - 1, 23).astype(int) for side in stored.shape[:2])
        upright = stored[np.ix_(rows, columns)].reshape(-1, 2)
        text = "".join(f"{x} {y}\n" for y in rows for x in columns)
        theirs = np.array(run("pano_trafo", pto, str(i), text=text).split(), float).reshape(-1, 2)
        gaps = panorama.to_canvas(i, upright) - (theirs - crop_of(pto)[::2])
        if panorama.projection in ("spherical", "cylindrical"):
            lap = 2 * np.pi * panorama.canvas.scale
            gaps[:, 0] = (gaps[:, 0] + lap / 2) % lap - lap / 2
        shown = holds(camera.valid, upright)
        if mask := camera.excluded:
            shown &= ~mask.cells[tuple(upright.T[::-1] // mask.factor)]
        worst.append(np.hypot(*gaps[shown].T).max())
    return np.max(worst)


def assert_drawn_alike(panorama, pto, psnr=38, **options):
    ours, theirs = panorama.render(alpha=True, **options), nona(pto)
    assert ours.shape == theirs.shape
    here, there = ours[..., 3] > 0, theirs[..., 3] > 0
    assert (here != there).sum() < 0.05 * there.sum()  # We keep a margin round a mask.
    assert given.psnr(ours[here & there], theirs[here & there]) > psnr


@functools.cache
def shot(view):
    return scenes.shoot(scenes.world(), replace(view, blur=1.5))


def made(folder, views=VIEWS, orientation=1, names=None, options=None, **changes):
    """A panorama of files, with the views' true cameras but for the changes."""
    cameras = []
    for i, view in enumerate(views):
        name = names[i] if names else f"{i}.jpg"
        path = scenes.save(folder / name, shot(view), orientation=orientation)
        camera = Camera(i, path, *view.size, view.rotation, view.focal, fisheye=view.fisheye)
        cameras.append(replace(camera, **changes))
    return given.panorama_of(cameras, **options or {})


def exported(panorama, folder):
    Project((panorama,), ()).save(folder / "out.pto", overwrite=True)
    return folder / "out.pto"


def written(folder, image="", canvas=SPHERE, more="", orientation=1):
    """A project of one photo that is stored as 480 × 360. Later fields replace earlier ones."""
    upright = shot(scenes.View(size=(360, 480) if orientation > 4 else (480, 360)))
    scenes.save(folder / "a.jpg", upright, orientation=orientation)
    fields = dict(re.findall(r"([A-Za-z]+)(\S+)", f"w480 h360 f0 v60 y20 p-10 r5 {image}"))
    line = " ".join(map("".join, fields.items()))
    text = f'#hugin_ptoversion 2\np {canvas} n"TIFF_m"\nm i0\ni {line} n"a.jpg"\n{more}\n'
    (folder / "in.pto").write_text(text)
    return folder / "in.pto"


def loaded(pto):
    [panorama] = Project.load(pto).panoramas
    return panorama


def losses(action, *arguments):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", LossWarning)
        result = action(*arguments)
    assert {warning.filename for warning in caught} <= {__file__}
    return result, [str(warning.message) for warning in caught]


def size_in(text):
    return float(re.search(r"([\d.]+) px", text)[1])
