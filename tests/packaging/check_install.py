"""Checks the panoloom that this Python has installed: check_install.py [WHEEL]

Given the repaired wheel that it came from, also checks that this is small and self-contained.
"""

import json
import re
import subprocess
import sys
import sysconfig
import tempfile
from importlib import metadata
from pathlib import Path

import panoloom

CHECKOUT = Path(__file__).resolve().parents[2]
MOST_WHEEL_BYTES = 10_000_000
# Ceres, oneTBB and Highway, and what a system's Ceres brings along.
LIBRARIES = re.compile(r"/lib(ceres|tbb|hwy|glog|gflags|cholmod|spqr|blas|lapack)[^/]*$")


def check_files():
    assert CHECKOUT not in Path(panoloom.__file__).resolve().parents, panoloom.__file__
    package, notices = CHECKOUT / "python", CHECKOUT / "third_party/licenses"
    installed = {file.as_posix() for file in metadata.files("panoloom")}
    for file in package.rglob("*"):
        if file.suffix in (".py", ".pyi", ".typed", ".html", ".css", ".js"):
            assert file.relative_to(package).as_posix() in installed, file
    for file in [CHECKOUT / "LICENSE", *notices.iterdir()]:
        name = f".dist-info/licenses/{file.relative_to(CHECKOUT).as_posix()}"
        assert any(path.endswith(name) for path in installed), file


def check_demo(folder):
    command = [Path(sysconfig.get_path("scripts"), "panoloom"), "demo", "--quiet", "--json"]
    run = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, ""), run  # miniglog would write to stderr.
    panoramas = json.loads(run.stdout)["panoramas"]
    assert [len(panorama["images"]) for panorama in panoramas] == [10, 4], panoramas
    assert all(Path(panorama["output"]).stat().st_size > 50_000 for panorama in panoramas)
    return panoramas[1]["images"]


def check_libraries(photos):
    panoloom.stitch(photos, threads=2)  # oneTBB loads more once it has work.
    paths = set(re.findall(r"/.*", Path("/proc/self/maps").read_text()))
    folders = {Path(path).parent.name for path in paths if LIBRARIES.search(path)}
    assert folders == {"panoloom.libs"}, sorted(filter(LIBRARIES.search, paths))


def main(wheel=None):
    check_files()
    with tempfile.TemporaryDirectory() as folder:
        photos = check_demo(folder)
        if wheel and sys.platform == "linux":
            check_libraries(photos)
    if wheel:
        size = Path(wheel).stat().st_size
        assert size <= MOST_WHEEL_BYTES, size
        print(f"{Path(wheel).name}: {size / 1e6:.2f} MB")
    print("The installed panoloom works.")


if __name__ == "__main__":
    main(*sys.argv[1:])
