"""The options that the commands share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

import click

import panoloom
from panoloom import options

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

# Whether a path can be used is found out later, so that one bad photo does not stop a run.
PATH = click.Path(path_type=Path, readable=False)


@dataclass(frozen=True)
class Settings:
    """The values of a command's options."""

    picture: options.PictureOptions = field(default_factory=options.PictureOptions)
    """Only those that were given."""
    motion: options.Motion = "auto"
    lens: options.Lens = "auto"
    quality: int = options.DEFAULT_QUALITY
    threads: int | None = None
    force: bool = False
    quiet: bool = False
    json: bool = False

    @staticmethod
    def from_flags(flags: dict[str, Any]) -> "Settings":
        drawing = options.PictureOptions.__optional_keys__
        given = {name: value for name, value in flags.items() if value is not None}
        picture: Any = {name: given.pop(name) for name in drawing & given.keys()}
        return Settings(picture, **given)


def _together(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


def _choice(literal: object) -> click.Choice[str]:
    return click.Choice(get_args(literal))


def _print_version(context: click.Context, _option: click.Parameter, wanted: bool) -> None:
    if wanted:
        click.echo(f"panoloom {panoloom.__version__}")
        context.exit()


def _check_picture_option(_context: click.Context, option: click.Parameter, value: Any) -> Any:
    if value is not None:
        try:
            options.Picture(**{str(option.name): value})
        except ValueError as error:
            raise click.BadParameter(str(error).removeprefix(f"{option.name} ")) from error
    return value


def picture(*, show_defaults: bool) -> Decorator:
    """The fields of `Picture`. Those not given are None, so a project can keep its own."""

    def option(name: str, text: str, **details: Any) -> Decorator:
        default = getattr(options.Picture, name.replace("-", "_"))
        if show_defaults and default is not None:
            text += f"  [default: {default}]"
        return click.option(f"--{name}", help=text, callback=_check_picture_option, **details)

    return _together(
        option("projection", "The surface to draw on.", type=_choice(options.Projection)),
        option("crop", "Cut to the largest clean rectangle, or not.", type=_choice(options.Crop)),
        option("scale", "Size relative to the photos' resolution.", type=float, metavar="FACTOR"),
        option("max-size", "Reduce to at most this longest side.", type=int, metavar="PIXELS"),
        option("exposure", "How to even out brightness.", type=_choice(options.Exposure)),
        option("seams", "How to place the seams.", type=_choice(options.Seams)),
        option("blend", "How to hide the seams.", type=_choice(options.Blend)),
        option(
            "bands",
            f"Bands of the multi-band blend, 1 to {options.MAX_BANDS}.",
            type=int,
            metavar="N",
        ),
    )


def output(default: str, text: str, metavar: str = "FILE") -> Decorator:
    return click.option(
        "-o", "--output", type=PATH, default=default, metavar=metavar, help=text, show_default=True
    )


inputs = click.argument("inputs", metavar="INPUT...", type=PATH, nargs=-1, required=True)

alignment = _together(
    click.option(
        "--motion",
        type=_choice(options.Motion),
        default=Settings.motion,
        show_default=True,
        help="Whether the camera turned, or moved over a flat subject.",
    ),
    click.option(
        "--lens",
        type=_choice(options.Lens),
        default=Settings.lens,
        show_default=True,
        help="The kind of lens.",
    ),
)

writing = _together(
    output("panorama.jpg", "A .jpg, .png or .tif file. Several panoramas are numbered."),
    click.option(
        "--quality",
        type=click.IntRange(1, 100),
        default=Settings.quality,
        show_default=True,
        metavar="N",
        help="JPEG quality.",
    ),
    click.option("--project", type=PATH, metavar="FILE", help="Also save a project file."),
)

force = click.option("--force", is_flag=True, help="Replace existing files, but never an input.")

version = click.option(
    "--version",
    is_flag=True,
    is_eager=True,
    expose_value=False,
    callback=_print_version,
    help="Show the version and exit.",
)

general = _together(
    click.option(
        "--threads",
        type=click.IntRange(min=1),
        metavar="N",
        help="Threads to use, by default one for each core.",
    ),
    click.option("--json", is_flag=True, help="Print the result as JSON."),
    click.option("-q", "--quiet", is_flag=True, help="Show only errors and unreadable photos."),
    version,
)
