"""The OME-XML of a picture, by the schema of 2016-06."""

from panoloom.io.encoders.blocks import WRITER, escaped
from panoloom.scene.metadata import Channel, Metadata
from panoloom.scene.pixels import Layout

_SCHEMA = "http://www.openmicroscopy.org/Schemas/OME/2016-06"


def ome_xml(layout: Layout, metadata: Metadata, samples: int) -> str:
    """`samples` is the number of channels that share a page."""
    own, acquisition, stack = layout.format, metadata.acquisition, metadata.stack
    pages = own.channels // samples
    channels = acquisition.channels if len(acquisition.channels) == pages else [Channel()] * pages
    width, height = acquisition.pixel_size or (None, None)
    steps = {
        "PhysicalSizeX": (width, "µm"),
        "PhysicalSizeY": (height, "µm"),
        "PhysicalSizeZ": (acquisition.z_step, "µm"),
        "TimeIncrement": (acquisition.time_step, "s"),
    }
    calibration = "".join(
        f' {name}="{step:.9g}" {name}Unit="{unit}"' for name, (step, unit) in steps.items() if step
    )
    return (
        '<?xml version="1.0" encoding="UTF-8"?>'
        f'<OME xmlns="{_SCHEMA}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"'
        f' xsi:schemaLocation="{_SCHEMA} {_SCHEMA}/ome.xsd" Creator="{WRITER}">'
        '<Image ID="Image:0"><Pixels ID="Pixels:0" DimensionOrder="XYCZT"'
        f' Type="{"float" if own.dtype.kind == "f" else own.dtype.name}" BigEndian="false"'
        f' Interleaved="{str(samples > 1).lower()}" SizeX="{layout.width}" SizeY="{layout.height}"'
        f' SizeC="{own.channels}" SizeZ="{stack.slices}" SizeT="{stack.times}"{calibration}>'
        + "".join(_channel(number, one, samples) for number, one in enumerate(channels))
        + f'<TiffData IFD="0" PlaneCount="{pages * stack.times * stack.slices}"/>'
        "</Pixels></Image></OME>"
    )


def _channel(number: int, channel: Channel, samples: int) -> str:
    attributes = f' Name="{escaped(channel.name)}"' if channel.name else ""
    if channel.colour is not None:
        rgba = channel.colour.to_bytes(3, "big") + b"\xff"
        attributes += f' Color="{int.from_bytes(rgba, "big", signed=True)}"'
    return f'<Channel ID="Channel:0:{number}" SamplesPerPixel="{samples}"{attributes}/>'
