"""Small previews for notebooks: plain HTML that takes the colours of its surroundings."""

from panoloom.api.panorama import Panorama, painter_for, workers_for
from panoloom.api.project import Project
from panoloom.report import pictures
from panoloom.report.words import counted, escape, failure, headline, outline, stray
from panoloom.scene.errors import PanoloomError

_PIXELS = 500_000
_LONGEST_SIDE = 1400
_MOST_PANORAMAS = 6
_MOST_STRAYS = 10


def preview_panorama(panorama: Panorama) -> str:
    verdict, workers = panorama.verdict, workers_for(panorama, {})
    try:
        canvas = pictures.reduced(panorama.canvas, _PIXELS, _LONGEST_SIDE)
        url = pictures.whole(*painter_for(panorama, canvas, workers), workers)
        picture = f'<img src="{url}" alt="The panorama" style="max-width:100%;border-radius:6px">'
    except (PanoloomError, MemoryError) as error:
        picture = f"<p><i>{escape(failure(error))}</i></p>"
    error_px = "" if verdict.error is None else f" · error {verdict.error:.2f} px"
    caption = f"<p><b>{verdict.grade.capitalize()}</b> · {outline(panorama)}{error_px}</p>"
    return _block(picture + caption + _list(list(verdict.advice)))


def preview_project(project: Project) -> str:
    parts = [f"<p><b>{headline(project)}</b></p>"]
    for panorama in project.panoramas[:_MOST_PANORAMAS]:
        parts.append(preview_panorama(panorama))
        if len(project.panoramas) > 1:
            panorama.release()
    if more := len(project.panoramas[_MOST_PANORAMAS:]):
        parts.append(f"<p>And {counted(more, 'more panorama')}.</p>")
    if project.unmatched:
        lines = [": ".join(stray(photo)) for photo in project.unmatched[:_MOST_STRAYS]]
        if more := len(project.unmatched[_MOST_STRAYS:]):
            lines.append(f"and {more:,} more")
        parts.append(f"<p><b>Left out</b></p>{_list(lines)}")
    return _block("".join(parts))


def _block(markup: str) -> str:
    """Jupyter would take what lies between two dollar signs in names for a formula."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def _list(lines: list[str]) -> str:
    items = "".join(f"<li>{escape(line)}</li>" for line in lines)
    return items and f"<ul>{items}</ul>"
