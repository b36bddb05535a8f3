"""Positions files as people save them, and the line that is named when one is wrong."""

from pathlib import Path

import numpy as np
import pytest

from panoloom import PositionsError
from panoloom.io.positions.reading import read_positions, read_sidecar
from panoloom.io.sources import sources_of

pytestmark = pytest.mark.usefixtures("in_an_empty_folder")

TRUE = {0: (0, -2), 1: (460.5, 1234)}
FIJI = "# Tiles\ndim = 2\n\na.tif; ; (0.0, -2.0)\né b.tif; ; (460.5, 1234)\n"
TABLE = "name,x,y\na.tif,0,-2\né b.tif,460.5,1234\n"


def tiles(*names):
    for name in names:
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).touch()
    return sources_of(names)


def read(text, sources=None, encoding="utf-8", reader=read_positions):
    Path("list.txt").write_bytes(text.encode(encoding))
    return reader(Path("list.txt").absolute(), sources or tiles("a.tif", "é b.tif"))


@pytest.mark.parametrize("text", [FIJI, TABLE])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_any_encoding_and_line_end(text, encoding, end):
    assert read(text.replace("\n", end), encoding=encoding) == TRUE


@pytest.mark.parametrize(
    "text",
    [
        "dim=3\nmultiseries = true\na.tif; 0; (0, -2, 7)\né b.tif;0;(4.605E2,1234,7) # last",
        "a.tif;;(0,-2)\né b.tif;;(460.5,1234)",
        "a.tif,0,-2\né b.tif,460.5,1234",
        "a.tif\t0\t-2\t5\né b.tif\t460,5\t1234\t5",
        "a.tif;0;-2\né b.tif;460,5;1234",
        "Y (px);Tile;Z;File name;X (px)\n-2;1;0;a.tif;0\n1234,0;2;0;é b.tif;460,5",
        'Slide 7,,\n,,\n"image", "x", "y"\n"a.tif","0","\u22122"\n,,\n"é b.tif","460,5",1234,,\n',
        "name;x;y\na.tif;0;-2\né b.tif;460,5;1.234,0",
        "name;x;y\na.tif;0;-2\né b.tif;460,5;1\xa0234",
        'name,x,y\na.tif,0,-2\né b.tif,460.5,"1,234.00"',
        "sep=;\nfile;x;y\n# first\na.tif;0;-2\né b.tif;460.5;1234",
        "# name,y,x\na.tif,-2,0\né b.tif,1234,460.5",
        "C:\\scan\\A.TIF,0,-2\n/gone/e\u0301 b.tif,460.5,1234",
    ],
)
def test_other_spellings(text):
    assert read(text) == TRUE


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FIJI + "a.tif; ; (1, 1)", 'line 6: "a.tif" is already on line 4'),
        (FIJI + "c.tif; ; (1, 1)", 'line 6: there is no tile "c.tif"'),
        (FIJI + "c.tif (1, 1)", "line 6: expected"),
        (FIJI + "a.tif; 1; (1, 1)", "line 6: .* holds several tiles"),
        (FIJI.replace("460.5", "460,5"), "line 5: dim is 2"),
        (FIJI.replace("460.5", "NaN"), "line 5: .* is not within"),
        (FIJI.replace("460.5", "far"), 'line 5: "far" is not a number'),
        (FIJI.replace("= 2", "= 4"), "line 2: dim must be 2 or 3"),
        (TABLE + "./a.tif,1,1", "line 4: .* already on line 2"),
        (TABLE + "c.tif,1", "line 4: a tile needs"),
        (TABLE + "c\0.tif,1,1", "line 4: "),
        (TABLE + "c" * 5000 + ",1,1", "line 4: there is no tile"),
        (TABLE.replace("460.5", "1e400"), "line 3: .* is not within"),
        (TABLE.replace("460.5", "460,5"), "line 3: its 4 columns"),
        (TABLE.replace("1234", '"1,234"'), "line 3: .* thousands"),
        ("a.tif;0;0\né b.tif;1.234;0", "line 2: .* thousands"),
        ("a.tif,0,0\né b.tif,460,5,12", "line 2: its 4 columns"),
        ("name,x (µm),y (µm)\na.tif,0,0", "line 1: expected .* in pixels"),
        ("\n\n", "it lists no tiles"),
        ("name,x,y", "it names none of the photos"),
        ("\n" * 250_001, "it is over the limit"),
    ],
    ids=lambda value: value[-25:],
)
def test_a_fault_is_named_with_its_line(text, message):
    with pytest.raises(PositionsError, match=f"list.txt: {message}"):
        read(text)


def test_files_that_cannot_be_read():
    with pytest.raises(PositionsError, match=r"line 3: .* UTF-8"):
        read(TABLE, encoding="cp1252")
    with pytest.raises(PositionsError, match=r"gone\.csv: no such file"):
        read_positions(Path("gone.csv"), [])
    with Path("huge.csv").open("wb") as file:
        file.truncate(33 << 20)
    with pytest.raises(PositionsError, match="limit of 32 MiB"):
        read_positions(Path("huge.csv"), [])


def test_a_bare_name_must_be_one_photos():
    sources = tiles("one/a.tif", "two/a.tif", "two/b.tif")
    assert read("two/a.tif,1,2\nb.tif,3,4", sources) == {1: (1, 2), 2: (3, 4)}
    assert read("two/a.tif,1,2\nb.tif,3,4", sources[::2]) == {2: (3, 4)}
    with pytest.raises(PositionsError, match="line 1: several photos"):
        read("a.tif,1,2", sources)


@pytest.mark.parametrize("folder", ["", "tiles/"])
def test_tiles_that_are_not_stitched_may_be_listed(folder):
    assert read(FIJI, tiles(f"{folder}a.tif", f"{folder}é b.tif")[:1]) == {0: TRUE[0]}


def test_arrays_go_by_their_index():
    assert read("photo 1,5,6", sources_of([np.zeros((2, 2), np.uint8)] * 2)) == {1: (5, 6)}


def test_a_sidecar_matters_only_if_it_mentions_a_photo():
    assert read(FIJI, reader=read_sidecar) == TRUE
    assert read(FIJI + "nonsense", tiles("lake.jpg"), reader=read_sidecar) == {}
    with pytest.raises(PositionsError, match="line 6"):
        read(FIJI + "nonsense", reader=read_sidecar)
