"""The C++ folders depend on each other one way, and each big library stays in its place."""

import re
from pathlib import Path

import pytest

CPP = Path(__file__).parents[1] / "cpp"
LAYERS = (
    *("base", "camera", "features", "matching", "geometry"),
    *("adjust", "warp", "compose", "render", "stitch"),
)
# For each file, as a path from cpp/, what it includes.
INCLUDES = {
    path.relative_to(CPP).as_posix(): re.findall(
        r'^\s*#\s*include\s*["<](.+?)[">]', path.read_text(encoding="utf-8"), re.MULTILINE
    )
    for path in CPP.rglob("*")
    if path.suffix in (".h", ".cc")
}


def reached(file):
    """All that a file includes, also through the headers it includes."""
    return {name for header in INCLUDES.get(file, ()) for name in (header, *reached(header))}


def test_every_folder_is_a_layer():
    assert {file.split("/")[1] for file in INCLUDES if file.startswith("panoloom/")} == set(LAYERS)


@pytest.mark.parametrize("layer", LAYERS)
def test_a_folder_includes_only_those_below_it(layer):
    allowed = tuple(f"panoloom/{below}/" for below in LAYERS[: LAYERS.index(layer) + 1])
    upwards = [
        (file, header)
        for file, headers in INCLUDES.items()
        if file.startswith(f"panoloom/{layer}/")
        for header in headers
        if header.startswith(("panoloom/", "bindings/", "..")) and not header.startswith(allowed)
    ]
    assert upwards == []


@pytest.mark.parametrize(
    ("library", "place"),
    [
        ("ceres/", r"panoloom/adjust/.*|bindings/kernels.*\.cc"),
        ("hwy/", r".*_simd\.cc|bindings/kernels.*\.cc"),
        ("pybind11/", r"bindings/.*"),
    ],
)
def test_a_library_stays_in_its_place(library, place):
    users = [file for file in INCLUDES if any(h.startswith(library) for h in reached(file))]
    assert users
    assert [file for file in users if not re.fullmatch(place, file)] == []
