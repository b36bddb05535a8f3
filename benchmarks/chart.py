"""An SVG of where the time goes."""

from collections.abc import Mapping
from html import escape

Stages = Mapping[str, float]
"""Seconds by the name of the stage."""

# Both have enough contrast on a white page and on a black one.
_INK, _BAR = "#777f88", "#3d8bd9"
_LABELS, _COLUMN, _LONGEST, _LINE = 120, 200, 140, 20


def bar_chart(runs: Mapping[str, Stages]) -> str:
    """A row for each stage and a column for each run, whose longest stage sets its scale."""
    names = list(dict.fromkeys(stage for stages in runs.values() for stage in stages))
    baselines = {name: _LINE * (row + 2) for row, name in enumerate(names)}
    parts = [_text(_LABELS - 10, y, name, 'text-anchor="end"') for name, y in baselines.items()]
    for column, (title, stages) in enumerate(runs.items()):
        x, total = _LABELS + column * _COLUMN, sum(stages.values())
        parts.append(_text(x, 16, f"{title}, {total:.2f} s", 'font-weight="bold"'))
        for name, seconds in stages.items():
            y, bar = baselines[name], round(_LONGEST * seconds / max(stages.values()))
            parts.append(f'<rect x="{x}" y="{y - 11}" width="{bar}" height="13" fill="{_BAR}"/>')
            parts.append(_text(x + bar + 5, y, f"{seconds / total:.0%}"))
    size = f'width="{_LABELS + len(runs) * _COLUMN}" height="{_LINE * (len(names) + 2)}"'
    style = f'font-family="sans-serif" font-size="13" fill="{_INK}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {style}>'
    return "\n".join([opening, *parts, "</svg>\n"])


def _text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(words)}</text>'
