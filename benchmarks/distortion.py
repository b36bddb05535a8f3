"""Brown and Lowe's sweep of radial distortion, with and without the lens model."""

import click

import scenes
from benchmarks.ablation import alignment
from benchmarks.measure import Settings, show

_WIDTH, _HEIGHT = 640, 480


@click.command("distortion")
@click.pass_obj
def command(settings: Settings) -> None:
    """Alignment error as the lens distorts more and more."""
    kappas = [0.2] if settings.tiny else [tenths / 10 for tenths in range(-5, 6)]
    rows = []
    for kappa in kappas:
        views = _views(kappa, 2 if settings.tiny else 4)
        photos = scenes.shoot_all(scenes.world(), views)
        pinhole = alignment(views, photos, without=["distortion", "warp"])
        rows.append([kappa, *alignment(views, photos), *pinhole])
    header = "κ", "Placed", "Error px", "Placed without", "Error px without"
    show("Distortion, with and without the lens model", header, rows)


def _views(kappa: float, columns: int) -> list[scenes.View]:
    """The pixel at x shows what a perfect lens has at (1 + κ |x|²) x, in image heights."""
    corner_squared = (_WIDTH**2 + _HEIGHT**2) / (2 * _HEIGHT) ** 2
    lens = {"size": (_WIDTH, _HEIGHT), "distortion": -kappa * corner_squared}
    return [view for up in (-13, 13) for view in scenes.row(columns, 30, pitch=up, **lens)]
