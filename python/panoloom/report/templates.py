"""The page's HTML, CSS and JavaScript, which lie beside this file."""

from functools import cache
from importlib.resources import files
from string import Template


@cache
def source(name: str) -> str:
    return (files("panoloom.report") / "web" / name).read_text(encoding="utf-8")


def fill(name: str, /, **markup: object) -> str:
    """A template with its $names replaced. The caller escapes what is text."""
    return Template(source(name)).substitute(markup)
