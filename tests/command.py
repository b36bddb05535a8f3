"""Running the panoloom command, and reading what it wrote with other people's tools."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import pyvips

import scenes

COMMAND = [sys.executable, "-m", "panoloom"]


def run(line, status=0, **details):
    details = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **details}
    result = subprocess.run([*COMMAND, *line.split()], text=True, timeout=120, **details)
    assert result.returncode == status, result.stderr
    assert not any(sign in (result.stderr or "") for sign in ("Traceback", "unexpected", "ignored"))
    return result


def result_of(line, status=0):
    return json.loads(run(f"{line} --json", status).stdout)


def save_all(folder, photos, suffix=".png"):
    """Write the photos into a new folder as 0.png, 1.png and so on, and return their paths."""
    Path(folder).mkdir()
    return [scenes.save(Path(folder, f"{i}{suffix}"), photo) for i, photo in enumerate(photos)]


def opened(path):
    return pyvips.Image.new_from_buffer(Path(path).read_bytes(), "")


def pixels_of(path):
    return opened(path).numpy()


def exiftool(*arguments):
    if not shutil.which("exiftool"):
        pytest.skip("ExifTool is not installed")
    return subprocess.run(["exiftool", *arguments], capture_output=True, check=True).stdout


def tags_of(path):
    return json.loads(exiftool("-json", "-n", path))[0]
