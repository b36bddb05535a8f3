"""Metadata as EXIF and XMP. Both are made from nothing, so no unlisted tag can slip through."""

from datetime import timedelta

from panoloom import __version__
from panoloom.io import ifd
from panoloom.io.directories import Gps, Tag
from panoloom.io.ifd import BYTE, LONG, RATIONAL, SHORT, UNDEFINED, Field, Fields, text_field
from panoloom.scene.metadata import SOFTWARE, Location, Metadata, Sphere, plain
from panoloom.scene.pixels import Layout

WRITER = f"{SOFTWARE} {__version__}"
_SRGB, _UNCALIBRATED = 1, 0xFFFF
_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"})


def exif_block(layout: Layout, metadata: Metadata) -> bytes:
    """EXIF as a TIFF file without a picture."""
    # The standard requires these of compressed pictures, and bars them from TIFF files.
    compressed = {
        Tag.COMPONENTS: Field(
            UNDEFINED, b"\1\0\0\0" if layout.format.channels == 1 else b"\1\2\3\0"
        ),
        Tag.PIXEL_WIDTH: Field(LONG, [layout.width]),
        Tag.PIXEL_HEIGHT: Field(LONG, [layout.height]),
    }
    fields = {**exif_fields(layout, metadata, compressed), Tag.YCBCR_POSITIONING: Field(SHORT, [1])}
    start = len(ifd.pack_header(0))
    return ifd.pack_header(start) + ifd.pack_directory(fields, start)


def exif_fields(
    layout: Layout, metadata: Metadata, more_exif: dict[Tag, Field] | None = None
) -> Fields:
    """The first directory, with those that it points to."""
    tags, own = metadata.tags, layout.format
    exif: dict[int, Field] = {
        Tag.EXIF_VERSION: Field(UNDEFINED, b"0232"),
        Tag.FLASHPIX_VERSION: Field(UNDEFINED, b"0100"),
        Tag.COLOUR_SPACE: Field(SHORT, [_UNCALIBRATED if own.profile or own.linear else _SRGB]),
    }
    exif.update((more_exif or {}).items())
    if tags.date:
        exif[Tag.DATE] = text_field(tags.date.isoformat(" ", "seconds")[:19].replace("-", ":"))
        if tags.offset is not None:
            exif[Tag.DATE_OFFSET] = text_field(_offset(tags.offset))
    texts = {
        Tag.MAKE: tags.make,
        Tag.MODEL: tags.model,
        Tag.ARTIST: tags.artist,
        Tag.COPYRIGHT: tags.copyright,
        Tag.SOFTWARE: WRITER,
    }
    fields: dict[int, Field | Fields] = {
        Tag.ORIENTATION: Field(SHORT, [1]),
        Tag.X_RESOLUTION: Field(RATIONAL, [72, 1]),
        Tag.Y_RESOLUTION: Field(RATIONAL, [72, 1]),
        Tag.RESOLUTION_UNIT: Field(SHORT, [2]),
        Tag.EXIF_DIRECTORY: exif,
        **{tag: text_field(plain(text)) for tag, text in texts.items() if text},
    }
    if tags.location:
        fields[Tag.GPS_DIRECTORY] = _gps(tags.location)
    return fields


def _offset(offset: timedelta) -> str:
    hours, minutes = divmod(abs(offset) // timedelta(minutes=1), 60)
    return f"{'-' if offset < timedelta() else '+'}{hours:02}:{minutes:02}"


def _gps(location: Location) -> Fields:
    latitude, longitude, altitude = location
    fields: dict[int, Field] = {
        Gps.VERSION: Field(BYTE, [2, 3, 0, 0]),
        Gps.NORTH_OR_SOUTH: text_field("S" if latitude < 0 else "N"),
        Gps.LATITUDE: _sexagesimal(latitude),
        Gps.EAST_OR_WEST: text_field("W" if longitude < 0 else "E"),
        Gps.LONGITUDE: _sexagesimal(longitude),
    }
    if altitude is not None:
        fields[Gps.BELOW_SEA] = Field(BYTE, [altitude < 0])
        fields[Gps.ALTITUDE] = Field(RATIONAL, [round(abs(altitude) * 1000), 1000])
    return fields


def _sexagesimal(angle: float) -> Field:
    per_second = 10_000
    minutes, parts = divmod(round(abs(angle) * 3600 * per_second), 60 * per_second)
    return Field(RATIONAL, [minutes // 60, 1, minutes % 60, 1, parts, per_second])


def escaped(text: str) -> str:
    """For XML."""
    return plain(text).translate(_ESCAPES)


def xmp_packet(layout: Layout, metadata: Metadata) -> bytes:
    """GPano, and the author's texts, whose encoding EXIF cannot state. Empty without either."""
    tags = metadata.tags
    artist, rights = escaped(tags.artist), escaped(tags.copyright)
    pano = _gpano(layout, metadata.sphere) if metadata.sphere else {}
    # Pannellum searches the text, for this wrapper and prefix, and for double quotes.
    attributes = "".join(f'\n GPano:{name}="{value}"' for name, value in pano.items())
    elements = ""
    if artist:
        elements += f"<dc:creator><rdf:Seq><rdf:li>{artist}</rdf:li></rdf:Seq></dc:creator>\n"
    if rights:
        item = f'<rdf:li xml:lang="x-default">{rights}</rdf:li>'
        elements += f"<dc:rights><rdf:Alt>{item}</rdf:Alt></dc:rights>\n"
    if not (attributes or elements):
        return b""
    if attributes:
        attributes = f'\n xmlns:GPano="http://ns.google.com/photos/1.0/panorama/"{attributes}'
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>\n'
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">\n'
        '<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">\n'
        f'<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"{attributes}>\n'
        f"{elements}</rdf:Description>\n</rdf:RDF>\n</x:xmpmeta>\n"
        '<?xpacket end="w"?>'
    ).encode()


def _gpano(layout: Layout, sphere: Sphere) -> dict[str, object]:
    pose = {"PosePitchDegrees": sphere.pitch, "PoseRollDegrees": sphere.roll}
    if sphere.heading is not None:
        pose["PoseHeadingDegrees"] = round(sphere.heading, 4) % 360  # It must stay below 360.
    return {
        "ProjectionType": "equirectangular",
        "UsePanoramaViewer": 2 * layout.width >= sphere.full_width,
        "CroppedAreaImageWidthPixels": layout.width,
        "CroppedAreaImageHeightPixels": layout.height,
        "FullPanoWidthPixels": sphere.full_width,
        "FullPanoHeightPixels": sphere.full_height,
        "CroppedAreaLeftPixels": sphere.left,
        "CroppedAreaTopPixels": sphere.top,
        # Adding zero takes the sign from -0.
        **{name: f"{round(angle, 4) + 0.0:.4f}" for name, angle in pose.items()},
        "StitchingSoftware": WRITER,
        **({"SourcePhotosCount": sphere.photos} if sphere.photos else {}),
    }
