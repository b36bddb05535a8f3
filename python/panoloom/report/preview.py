"""Small previews for notebooks: plain HTML that takes the colours of its surroundings."""

from collections.abc import Sequence

from panoloom.pipeline.draw.drawing import Drawing
from panoloom.pipeline.verdict import judge
from panoloom.report import pictures
from panoloom.report.words import counted, escape, failure, headline, outline, stray
from panoloom.scene.composition import Unmatched
from panoloom.scene.errors import PanoloomError

_PIXELS = 500_000
_LONGEST_SIDE = 1400
_MOST_PANORAMAS = 6
_MOST_STRAYS = 10


def preview_panorama(drawing: Drawing) -> str:
    verdict, workers = judge(drawing), drawing.workers({})
    try:
        canvas = pictures.reduced(drawing.canvas, _PIXELS, _LONGEST_SIDE)
        url = pictures.whole(drawing.painter(workers, canvas), workers)
        picture = f'<img src="{url}" alt="The panorama" style="max-width:100%;border-radius:6px">'
    except (PanoloomError, MemoryError) as error:
        picture = f"<p><i>{escape(failure(error))}</i></p>"
    error_px = "" if verdict.error is None else f" · error {verdict.error:.2f} px"
    caption = f"<p><b>{verdict.grade.capitalize()}</b> · {outline(drawing)}{error_px}</p>"
    return _block(picture + caption + _list(list(verdict.advice)))


def preview_project(drawings: Sequence[Drawing], unmatched: Sequence[Unmatched]) -> str:
    parts = [f"<p><b>{headline(drawings, unmatched)}</b></p>"]
    for drawing in drawings[:_MOST_PANORAMAS]:
        parts.append(preview_panorama(drawing))
        if len(drawings) > 1:
            drawing.release()
    if more := len(drawings[_MOST_PANORAMAS:]):
        parts.append(f"<p>And {counted(more, 'more panorama')}.</p>")
    if unmatched:
        lines = [": ".join(stray(photo)) for photo in unmatched[:_MOST_STRAYS]]
        if more := len(unmatched[_MOST_STRAYS:]):
            lines.append(f"and {more:,} more")
        parts.append(f"<p><b>Left out</b></p>{_list(lines)}")
    return _block("".join(parts))


def _block(markup: str) -> str:
    """Jupyter would take what lies between two dollar signs in names for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def _list(lines: list[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return items and f"<ul>{items}</ul>"
