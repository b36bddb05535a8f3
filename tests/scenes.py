"""Seeded photos with known answers: views of a spherical world, and tiles of a flat sheet.

Camera x points right, y down and z forward. Pixel centres lie on integers. Angles are in degrees.
Pictures are uint8 RGB arrays; the cached ones are read-only, so copy them before painting on them.
"""

import functools
import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import pyvips

_WORLD_SIZE = (3000, 1500)


@dataclass(frozen=True)
class View:
    """A camera and its flaws."""

    yaw: float = 0.0  # Positive looks right.
    pitch: float = 0.0  # Positive looks up.
    roll: float = 0.0  # Positive dips the camera's right side.
    hfov: float = 60.0  # Before distortion.
    size: tuple[int, int] = (480, 360)  # Width, height.
    distortion: float = 0.0  # Share of the radius in the corner; negative is barrel.
    fisheye: bool = False  # Equidistant. At 4:3, hfov=144 makes the diagonal 180°.
    stops: float = 0.0  # Exposure. This, tint and vignette act on linear light.
    tint: tuple[float, float, float] = (1.0, 1.0, 1.0)
    vignette: float = 0.0  # Share of the light lost in the corner, growing with the radius squared.
    # Parallax: everything below the horizon lies on the ground, y = 1; the rest is at infinity.
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    blur: float = 0.0  # Gaussian σ in pixels.

    @property
    def rotation(self):
        """The world-to-camera matrix."""
        return (_turn(2, 0, self.yaw) @ _turn(1, 2, self.pitch) @ _turn(0, 1, self.roll)).T

    @property
    def focal(self):
        """The focal length in pixels."""
        half_angle = math.radians(self.hfov) / 2
        return self.size[0] / 2 / (half_angle if self.fisheye else math.tan(half_angle))

    @property
    def focal_35mm(self):
        """The focal length as EXIF gives it, for the diagonal of a 36×24 mm frame."""
        return self.focal * math.hypot(36, 24) / math.hypot(*self.size)

    @property
    def centre(self):
        return (np.array(self.size) - 1) / 2

    def rays(self, xy):
        """Unit directions, from the world's origin, of what the pixels (...×2) show."""
        x, y = np.moveaxis(np.asarray(xy) - self.centre, -1, 0)
        scale = (1 - self.distortion * self._corner_share(x, y)) / self.focal
        x, y, z = x * scale, y * scale, np.ones_like(x)
        if self.fisheye:
            angle = np.hypot(x, y)
            z = np.cos(angle) / np.sinc(angle / np.pi)
        rays = np.stack([x, y, z], axis=-1) @ self.rotation
        if any(self.position):
            rays += np.maximum(rays[..., 1:2], 0) * self.position / (1 - self.position[1])
        return rays / np.sqrt(np.einsum("...i,...i", rays, rays))[..., None]

    def pixels(self, rays):
        """The inverse of `rays`, also outside the frame; NaN where the lens cannot look."""
        rays = np.asarray(rays, float)
        rays = rays - np.maximum(rays[..., 1:2], 0) * self.position
        x, y, z = np.moveaxis(rays @ self.rotation.T, -1, 0)
        with np.errstate(all="ignore"):
            if self.fisheye:
                z = np.sqrt(x * x + y * y + z * z) * np.sinc(np.arctan2(np.hypot(x, y), z) / np.pi)
            scale = np.where(z > 0, self.focal / z, np.nan)
            x, y = x * scale, y * scale
            # Newton's method for stretch - bend * stretch³ = 1.
            bend, stretch = self.distortion * self._corner_share(x, y), 1.0
            for _ in range(8):
                stretch -= (stretch - bend * stretch**3 - 1) / (1 - 3 * bend * stretch**2)
            stretch = np.where(bend < 4 / 27, stretch, np.nan)  # Past the fold there is no root.
        return np.stack([x * stretch, y * stretch], axis=-1) + self.centre

    def contains(self, xy):
        """Which of the pixels lie inside the frame."""
        return np.all(np.abs(xy - self.centre) <= self.centre, axis=-1)

    def _corner_share(self, x, y):
        """The squared distance from the centre, where the corner's is 1."""
        return (x * x + y * y) * (4 / math.hypot(*self.size) ** 2)


@dataclass(frozen=True)
class Leaning(View):
    """A view of a sweep whose axis leans."""

    lean: View = field(default_factory=View)

    @property
    def rotation(self):
        return super().rotation @ self.lean.rotation


def row(count, step=35.0, yaw=0.0, **view):
    """Views `step` apart, left to right, centred on `yaw`."""
    return [View(yaw=yaw + step * (i - (count - 1) / 2), **view) for i in range(count)]


def column(count, step=28.0, pitch=0.0, **view):
    """Views `step` apart, bottom to top, centred on `pitch`. They may pass through the zenith."""
    return [View(pitch=pitch + step * (i - (count - 1) / 2), **view) for i in range(count)]


def ring(count=10, yaw=0.0, **view):
    """Views evenly spaced round the full circle, starting at `yaw`."""
    return [View(yaw=yaw + 360 * i / count, **view) for i in range(count)]


def sphere(**view):
    """Fourteen square 90° views that cover every direction."""
    view = {"hfov": 90.0, "size": (400, 400), **view}
    poles = [View(pitch=pitch, **view) for pitch in (90, -90)]
    return [*ring(6, pitch=30, **view), *ring(6, yaw=30, pitch=-30, **view), *poles]


@functools.cache
def world(seed=0):
    """An equirectangular picture, equally detailed in every direction, with yaw 0 in the middle."""
    width, height = _WORLD_SIZE
    yaw = ((np.arange(width) + 0.5) / width - 0.5) * 2 * np.pi
    dip = ((np.arange(height)[:, None] + 0.5) / height - 0.5) * np.pi
    radius = width / (2 * np.pi)

    def distance_along(axis):
        level = np.float32(radius * (axis[0] * np.sin(yaw) + axis[2] * np.cos(yaw)))
        return np.float32(np.cos(dip)) * level + np.float32(radius * axis[1] * np.sin(dip))

    return _terrazzo(np.random.default_rng([0, seed]), distance_along)


@functools.cache
def waves():
    """A world with no detail that a 90° view would lose, also at the poles."""
    dip, yaw = (np.indices((500, 1000)) + 0.5) * np.pi / 500 - [[[np.pi / 2]], [[np.pi]]]
    directions = np.dstack([np.sin(yaw) * np.cos(dip), np.sin(dip), np.cos(yaw) * np.cos(dip)])
    phases = directions @ np.random.default_rng(0).normal(0, 25, (3, 3))
    return np.uint8(128 + 90 * np.sin(phases))


@functools.cache
def sheet(seed=0, width=1600, height=1200, coarsest=160):
    """A flat picture with shapes up to `coarsest` pixels wide; about 12 is as even as grass."""
    x, y = np.arange(width), np.arange(height)[:, None]

    def distance_along(axis):
        return np.float32(axis[0] * x) + np.float32(axis[1] * y)

    return _terrazzo(np.random.default_rng([1, seed]), distance_along, coarsest)


def page(seed=0, width=1200, height=900):
    """Lines of text in a made-up alphabet, so that every letter appears many times."""
    rng = np.random.default_rng(seed)
    letters = np.zeros((24, 9, 4), bool)
    letters[4:, 2:7, :3] = rng.random((20, 5, 3)) < 0.6  # The first four are spaces.
    text = letters[rng.integers(len(letters), size=(height // 27 + 1, width // 12 + 1))]
    ink = np.hstack(np.hstack(text)).repeat(3, axis=0).repeat(3, axis=1)[:height, :width]
    return _blurred(np.where(ink[..., None], np.uint8([35, 35, 45]), np.uint8([215, 212, 205])), 1)


def faded(picture, contrast):
    """The picture nearer to mid-grey. `contrast` is a number, or an array that broadcasts."""
    return _to_bytes(120 + (picture - np.float32(120)) * np.float32(contrast))


def stamped(photo, left=16, top=16, size=(120, 48)):
    """The photo with a logo on it, the same one each time."""
    photo = photo.copy()
    photo[top : top + size[1], left : left + size[0]] = faded(sheet(999, *size, coarsest=12), 3)
    return photo


def shoot(world, view):
    """The photo that `view` takes of an equirectangular picture of any size."""
    height, width = world.shape[:2]
    # Wide views shrink the world, so they take 2×2 samples a pixel.
    samples = 2 if width / (2 * np.pi) > 1.5 * view.focal else 1
    grid = (_pixel_grid(*np.multiply(view.size, samples)) + 0.5) / samples - 0.5
    x, y, z = np.moveaxis(view.rays(grid).astype(np.float32), -1, 0)
    yaw, dip = np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))
    where = np.stack([(yaw / (2 * np.pi) + 0.5) * width, (dip / np.pi + 0.5) * height], axis=-1)
    photo = _sample(world, where - 0.5, wrap=True).shrink(samples, samples).numpy()
    return _expose(_blurred(photo, view.blur), view)


def shoot_all(world, views):
    return [shoot(world, view) for view in views]


def over_water(world, views, seed=0):
    """Photos in which all below the horizon is waves, and other ones in each."""
    photos = shoot_all(world, views)
    for k, (photo, view) in enumerate(zip(photos, views, strict=True)):
        depth = view.rays(_pixel_grid(*view.size))[..., 1:2]
        waves = sheet(100 * (seed + 1) + k, *view.size, coarsest=12) - np.float32(120)
        water = (20, 40, 60) + waves * (4 * depth).clip(0, 0.5)
        wet = (depth * view.focal + 0.5).clip(0, 1)
        photos[k] = _to_bytes(photo * (1 - wet) + water * wet)
    return photos


def tiles(sheet, columns, rows, size=(400, 300), overlap=0.35):
    """Crops in reading order from the sheet's top left, and the N×2 positions of their corners."""
    step_x, step_y = (round(side * (1 - overlap)) for side in size)
    corners = [(i * step_x, j * step_y) for j in range(rows) for i in range(columns)]
    crops = [sheet[y : y + size[1], x : x + size[0]].copy() for x, y in corners]
    assert crops[-1].shape[1::-1] == size, "the sheet is too small"
    return crops, np.array(corners)


def warped(sheet, sheet_from_photo, size=(480, 360)):
    """A photo of the sheet through a 3×3 homography: a turned, zoomed or keystoned tile."""
    matrix = np.asarray(sheet_from_photo, float)
    points = _pixel_grid(*size) @ matrix[:, :2].T + matrix[:, 2]
    return _sample(sheet, points[..., :2] / points[..., 2:]).numpy()


def save(path, pixels, focal_35mm=None, orientation=None):
    """Write upright `pixels` and return `path`. They are stored as the EXIF `orientation` says."""
    if orientation:
        turns = {1: 0, 2: 0, 3: 2, 4: 2, 5: 1, 6: 1, 7: 3, 8: 3}[orientation]
        pixels = np.rot90(pixels[:, ::-1] if orientation in (2, 4, 5, 7) else pixels, turns)
    image = _image(pixels).copy()
    if orientation:
        image.set_type(pyvips.GValue.gint_type, "orientation", orientation)
    if focal_35mm is not None:
        tag = "exif-ifd2-FocalLengthIn35mmFilm"
        image.set_type(pyvips.GValue.gstr_type, tag, str(round(focal_35mm)))
    options = "[Q=95]" if path.suffix.lower() in (".jpg", ".jpeg") else ""
    path.write_bytes(image.write_to_buffer(path.suffix + options))  # libvips parses [] in names.
    return path


def tie_errors(panorama, views):
    """How far, in photo pixels, the panorama puts points from their true place in another photo.

    `views` is in the order of the photos that were aligned.
    """
    members = [views[camera.index] for camera in panorama.cameras]
    errors = []
    for (i, source), (j, target) in itertools.permutations(enumerate(members), 2):
        xy = (_pixel_grid(16, 12).reshape(-1, 2) + 0.5) / (16, 12) * source.size - 0.5
        truth = target.pixels(source.rays(xy))
        shared = target.contains(truth)
        if shared.any():
            found = panorama.to_photo(j, panorama.to_canvas(i, xy[shared]))
            errors.append(np.linalg.norm(found - truth[shared], axis=1))
    return np.concatenate(errors)


def tilt(panorama, views):
    """The largest angle between a camera's true vertical and the one it was given."""
    cosines = [c.rotation[:, 1] @ views[c.index].rotation[:, 1] for c in panorama.cameras]
    return math.degrees(math.acos(min(*cosines, 1)))


def _terrazzo(rng, distance_along, coarsest=160):
    """A surface cut through stacked 3D grids of tinted cells, each grid turned its own way.

    A solid texture has no seam or pole. `distance_along(axis)` projects every pixel onto an axis.
    """
    total = 0
    cell_sizes = np.geomspace(5, coarsest, 11)
    for cell_size in cell_sizes:
        cell = 0
        for axis in np.linalg.qr(rng.normal(size=(3, 3)))[0]:
            # The offset keeps the distance positive, so that the cast rounds down.
            distance = distance_along(axis / cell_size)
            distance += np.float32(rng.uniform(4096, 8192))
            index = distance.astype(np.uint16)
            cell ^= rng.integers(1 << 16, size=1 << 14, dtype=np.uint16).take(index)
        shades = rng.normal(0, 24, (1 << 16, 1)) + rng.normal(0, 9, (1 << 16, 3))
        shades *= rng.random((1 << 16, 1)) < 0.4
        # Three 10-bit channels in one word: a single look-up and sum serves them all.
        packed = (shades.clip(-46, 46) + 46.5).astype(np.uint32) @ np.uint32([1, 1 << 10, 1 << 20])
        total += packed.take(cell)
    tones = _to_bytes(120 + 95 * np.tanh((np.arange(1024) - 46 * len(cell_sizes)) / 90))
    channels = [tones.take((total >> shift) & 1023) for shift in (0, 10, 20)]
    picture = _blurred(np.stack(channels, axis=-1), 0.7)
    picture.flags.writeable = False
    return picture


def _expose(photo, view):
    if view.stops == 0 and view.vignette == 0 and view.tint == (1, 1, 1):
        return photo
    x, y = np.moveaxis(_pixel_grid(*view.size) - view.centre, -1, 0)
    gain = 2.0**view.stops * (1 - view.vignette * view._corner_share(x, y))[..., None] * view.tint
    levels = np.arange(256) / 255
    linear = np.where(levels < 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)
    light = np.float32(linear[photo] * gain)
    encoded = np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)
    return _to_bytes(255 * encoded)


def _sample(picture, xy, wrap=False):
    """Bicubic samples at the positions `xy`, as a pyvips image."""
    height, width = picture.shape[:2]
    margin = 4
    padded = (
        _image(picture)
        .embed(margin, 0, width + 2 * margin, height, extend="repeat" if wrap else "copy")
        .embed(0, margin, width + 2 * margin, height + 2 * margin, extend="copy")
    )
    bicubic = pyvips.Interpolate.new("bicubic")
    return padded.mapim(_image(np.float32(xy + margin)), interpolate=bicubic)


def _blurred(picture, sigma):
    if not sigma:
        return picture
    blurred = _image(picture).gaussblur(sigma, min_ampl=0.02, precision="float")  # Integers drift.
    return (blurred + 0.5).cast("uchar").numpy()


def _image(pixels):
    return pyvips.Image.new_from_array(np.ascontiguousarray(pixels), interpretation="auto")


def _to_bytes(values):
    return np.rint(values).clip(0, 255).astype(np.uint8)


def _pixel_grid(width, height):
    return np.stack(np.meshgrid(np.arange(width), np.arange(height)), axis=-1)


def _turn(source, target, degrees):
    """The rotation that carries axis `source` towards axis `target`."""
    matrix = np.eye(3)
    matrix[source, source] = matrix[target, target] = math.cos(math.radians(degrees))
    matrix[target, source] = math.sin(math.radians(degrees))
    matrix[source, target] = -matrix[target, source]
    return matrix
