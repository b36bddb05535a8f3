"""The examples in the manual run, and its links and option tables are true."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import scenes
from panoloom.cli.commands import commands

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "third_party/README.md"]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def command_lines(page):
    lines = "".join(blocks(page, "sh")).splitlines()
    return [line for line in lines if line.startswith("panoloom ") and "--cluster" not in line]


@pytest.fixture(scope="module")
def shot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("manual")
    (folder / "photos").mkdir()
    for i, photo in enumerate(scenes.shoot_all(scenes.world(), scenes.ring(9))):
        scenes.save(folder / f"photos/photo-{i + 1:02}.jpg", photo)
    mask = np.zeros((360, 480, 3), np.uint8)
    mask[150:200, 10:50] = 255
    for name in ("tourist.png", "friend.png"):
        scenes.save(folder / name, mask)
    return folder


@pytest.fixture(autouse=True)
def beside_the_photos(shot, tmp_path, monkeypatch):
    shutil.copytree(shot, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)


def pages_with(examples):
    return pytest.mark.parametrize("page", list(filter(examples, PAGES)), ids=lambda p: p.name)


@pages_with(lambda page: blocks(page, "python"))
def test_the_python_examples_run(page):
    Path("example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    result = subprocess.run([sys.executable, "example.py"], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pages_with(command_lines)
def test_the_commands_run(page):
    script = ['panoloom() { "$PYTHON" -m panoloom "$@"; }', *command_lines(page)]
    environment = os.environ | {"PYTHON": sys.executable}
    result = subprocess.run(["sh", "-ec", "\n".join(script)], env=environment, capture_output=True)
    assert result.returncode == 0, result.stderr


@pages_with(lambda page: True)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
    ):
        file = page.parent / (target or page.name)
        assert file.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", t.lower()).replace(" ", "-") for t in titles]


def test_the_reference_has_every_option_and_no_other():
    options = {o for c in commands.commands.values() for p in c.params for o in p.opts}
    text = (ROOT / "docs/command-line.md").read_text("utf-8")
    assert set(re.findall(r"`(--[a-z-]+)", text)) == {o for o in options if o[:2] == "--"} - {
        "--output"
    }
