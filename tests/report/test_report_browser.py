"""The report in a real browser, judged by what the viewer draws."""

import base64
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pyvips
from playwright.sync_api import sync_playwright

import scenes
from given import changed, given, pooled, psnr
from panoloom import Link, Project, Unmatched
from panoloom.api.panorama import drawing_of

NAME = '<img src=x onerror="document.title=1"><script>\'$style&amp; [red] 写真' + "w" * 80 + ".jpg"
FLAT, RING = "#panorama-1", "#panorama-2"
SEAM = (255, 216, 74)
SHOT = """async (canvas) => {
  for (let i = 0; i < 3; i++) await new Promise(requestAnimationFrame);
  return canvas.toDataURL();
}"""


@pytest.fixture(scope="module")
def row(tmp_path_factory):
    views, folder = scenes.row(3), tmp_path_factory.mktemp("photos")
    first, *others = scenes.shoot_all(scenes.world(), views)
    panorama = given(views, [scenes.save(folder / "0.png", first).rename(folder / NAME), *others])
    links = [Link(i, i + 1, 50, 9 - 8.8 * i, np.zeros((1, 4))) for i in range(2)]
    found = drawing_of(panorama).composition.reconstruction
    return changed(panorama, reconstruction=replace(found, links=links))


@pytest.fixture(scope="module")
def url(row, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    stray = Unmatched(0, Path("/a", NAME), "a part of it looks like <u>")
    Project((row, given(scenes.sphere())), (stray,)).write_report(path)
    return path.as_uri()


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium"
    with sync_playwright() as playwright:
        flags = ["--no-sandbox", "--enable-unsafe-swiftshader"]
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def visit(browser, url):
    """Opens the report. No test may meet an error, or a request for anything else."""
    faults, pages = [], []

    def open_page(width=900, before="", **details):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **details)
        pages.append(page)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: line.type == "error" and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((url, "data:")) or faults.append(sent))
        if before:
            page.add_init_script(before)
        page.goto(url)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert faults == []


def shot(page, section):
    canvas = page.locator(f"{section} canvas")
    canvas.scroll_into_view_if_needed()
    png = base64.b64decode(canvas.evaluate(SHOT).partition(",")[2])
    return pyvips.Image.new_from_buffer(png, "").numpy()[..., :3]


def press(page, section, *keys):
    page.locator(f"{section} canvas").focus()
    for key in keys:
        page.keyboard.press(key)
    return shot(page, section)


def middle_of(page, section):
    box = page.locator(f"{section} canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def enlarged(picture, factor, shape):
    """Its middle."""
    image = pyvips.Image.new_from_array(picture).resize(factor)
    return image.gravity("centre", shape[1], shape[0]).numpy()


def alike(a, b):
    return psnr(pooled(a, 8), pooled(b, 8)) > 27


def seam_pixels(picture):
    return (np.abs(picture.astype(int) - SEAM).max(-1) < 25).sum()


def test_the_viewer_zooms_and_pans_by_keyboard_and_mouse(visit, row):
    page = visit()
    whole = shot(page, FLAT)
    assert alike(whole, enlarged(row.render(), whole.shape[1] / row.width, whole.shape))
    closer = press(page, FLAT, "+", "+")
    assert alike(closer, enlarged(row.render(), 2.25 * whole.shape[1] / row.width, whole.shape))
    assert alike(press(page, FLAT, "ArrowRight")[:, :-60], closer[:, 60:])
    x, y = middle_of(page, FLAT)
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 60, y)
    page.mouse.up()
    assert alike(shot(page, FLAT), closer)
    assert alike(press(page, FLAT, "0", "ArrowLeft", "-"), whole)
    page.mouse.wheel(0, -120)
    assert not alike(shot(page, FLAT), whole)


def test_lines_are_switched_on_and_crops_found_by_keyboard(visit):
    page = visit()
    bare = press(page, FLAT)
    crop_seam = page.locator(f"{FLAT} .crops svg").first
    assert seam_pixels(bare) == 0 and not crop_seam.is_visible()
    outlined = press(page, FLAT, "Tab", "Enter")
    assert (outlined != bare).any(-1).sum() > 2000 and seam_pixels(outlined) == 0
    assert seam_pixels(press(page, FLAT, "Tab", "Tab", "Space")) > 200 and crop_seam.is_visible()
    page.locator(f"{FLAT} .crops button").first.press("Enter")
    assert page.evaluate("document.activeElement.tagName") == "CANVAS"
    assert not alike(shot(page, FLAT), bare)


def test_looking_around_shows_what_a_camera_would_see(visit):
    page = visit()
    height, width = shot(page, RING).shape[:2]
    focal = max(height / 2 / np.tan(0.7), width / 2.4)
    ahead = scenes.View(hfov=np.degrees(2 * np.arctan(width / 2 / focal)), size=(width, height))
    assert alike(shot(page, RING), scenes.shoot(scenes.world(), ahead))
    # Across the picture's edge, and with the zenith in view.
    turned = press(page, RING, *["ArrowRight"] * 17, *["ArrowUp"] * 6)
    yaw, pitch = np.degrees(np.array([17, 6]) * 60 / focal)
    assert alike(turned, scenes.shoot(scenes.world(), replace(ahead, yaw=yaw, pitch=pitch)))
    page.locator(RING).get_by_role("button", name="Seams").click()
    assert seam_pixels(shot(page, RING)) > 200


def test_a_phone_fits_the_page_and_pinches(visit):
    page = visit(360, has_touch=True, is_mobile=True, color_scheme="dark")
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(19, 20, 23)"
    assert page.locator(".crops img").first.bounding_box()["width"] == 384
    whole, (x, y) = shot(page, FLAT), middle_of(page, FLAT)
    touch = page.context.new_cdp_session(page)
    for kind, reach in (("touchStart", 40), ("touchMove", 60), ("touchMove", 80)):
        points = [{"x": x + side * reach, "y": y} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert alike(shot(page, FLAT), enlarged(whole, 2, whole.shape))


def test_names_stay_text_and_other_scripts_do_not_run(visit):
    page = visit()
    assert page.locator("#left-out dd").text_content() == NAME
    assert page.locator("#left-out dt").text_content() == "A part of it looks like <u>"
    for place in ("tbody th", ".graph g title", ".facts div:last-child", ".advice li"):
        assert NAME in page.locator(f"{FLAT} {place}").first.text_content()
    assert page.title().startswith("2 panoramas from 18 photos")
    policy = page.locator("meta[http-equiv]").get_attribute("content")
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_it_does_without_webgl_and_without_scripts(visit):
    page = visit(
        before="""{
      const get = HTMLCanvasElement.prototype.getContext;
      HTMLCanvasElement.prototype.getContext = function (kind) {
        return kind === "2d" ? get.call(this, kind) : null;
      };
    }"""
    )
    assert shot(page, RING).std() > 20 and not page.locator(f"{RING} [name=around]").is_visible()
    page = visit(java_script_enabled=False)
    assert page.locator(f"{FLAT} .stage img").is_visible()
    assert not page.locator(f"{FLAT} .tools").is_visible()
