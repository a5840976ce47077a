"""The review page, opened from disk in Chromium and judged by its screenshots."""

import numpy as np
import pytest
from selenium.webdriver import Keys

from cleanplate.review.graph import review_graph

from support.browser import CHROMIUM, DRIVER, Browser
from support.files import save
from support.shots import FIRST, save_frames, texture

pytestmark = pytest.mark.skipif(
    not (CHROMIUM and DRIVER), reason="the review page needs chromium and chromedriver on PATH"
)

HEIGHT, WIDTH, COUNT = 91, 163, 12
HOLE = np.s_[21:67, 43:125]
INVENTED = np.s_[21:67, 105:125]
SHADOW, LAMP = np.s_[72:88, :32], np.s_[:16, 128:160]
CONFIDENCE = [0.9, 0.9, 0.7, 0.5, 0.7, 0.9, 0.9, 0.9, 0.6, 0.1, 0.6, 0.9]


def picture(index, clean=True):
    linear = texture(size=(HEIGHT, WIDTH), finest=3) * (1 + index / 8)
    linear[SHADOW] /= 256
    linear[LAMP] *= 64
    if not clean:
        linear[HOLE] = 0.6, 0.02, 0.3
    return linear


def matte():
    alpha = np.zeros((HEIGHT, WIDTH), np.float32)
    alpha[HOLE] = 1
    return alpha


def provenance(index):
    planes = np.zeros((HEIGHT, WIDTH, 4), np.float32)
    planes[HOLE] = 1, CONFIDENCE[index], 0, FIRST + index - 300
    planes[INVENTED][..., 2] = 1
    return planes


def srgb(linear):
    linear = linear.clip(0, 1)
    return 255 * np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)


def assert_shows(seen, linear, codes=1):
    assert np.abs(seen - srgb(linear)).mean() < codes


@pytest.fixture(scope="module")
def browser():
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture(scope="module")
def shots(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shots")
    names = [f"provenance.{n}" for n in ("filled", "confidence", "synthesised", "source_frame")]
    before, after = ([picture(i, clean) for i in range(COUNT)] for clean in (False, True))
    after[1][5, 7, 0] = np.nextafter(after[1][5, 7, 0], np.float32(9))
    graph = review_graph(
        save_frames(folder, "before", before),
        save_frames(folder, "after", after),
        folder / "review",
        masks=save(folder / "mask.exr", matte(), ["A"]),
        provenance=save_frames(folder, "origin", map(provenance, range(COUNT)), names=names),
    )
    graph.render(cache=folder)
    return folder


@pytest.fixture
def page(browser, shots):
    browser.errors()
    browser.open(shots / "review")
    browser.press("1")
    yield browser
    assert browser.errors() == []


def seen(page, zoom=1):
    screen = page.screenshot("#stage")
    size = HEIGHT * zoom, WIDTH * zoom
    top, left = ((whole - side + 1) // 2 for whole, side in zip(screen.shape, size, strict=False))
    return screen[top : top + size[0], left : left + size[1]]


def arrives(page, frame):
    page.wait(lambda: page.text("#caption").startswith(f"{frame} "))


def test_before_after_and_a_dragged_wipe(page):
    before, after = picture(0, clean=False), picture(0)
    assert_shows(seen(page), after)
    page.press("(")
    assert_shows(seen(page), before)
    page.press(Keys.F6)
    page.point("#stage").click_and_hold().move_by_offset(20, 0).release().perform()
    wiped = seen(page)
    assert_shows(wiped[:, :99], before[:, :99])
    assert_shows(wiped[:, 104:], after[:, 104:])


def test_the_difference_is_exact(page):
    page.press("d", Keys.RIGHT)
    arrives(page, FIRST + 1)
    expected = matte() > 0
    expected[5, 7] = True
    np.testing.assert_array_equal(seen(page).min(axis=2) > 40, expected)
    assert "1 px of them outside the matte" in page.text("#summary")


def test_exposure_finds_detail_in_highlights_and_shadows(page):
    page.press("-" * 24)
    assert_shows(seen(page)[LAMP], picture(0)[LAMP] / 64, codes=2)
    page.press(Keys.BACKSPACE, "e")
    page.point("#stage", -256).click_and_hold().move_by_offset(512, 0).release().perform()
    assert page.text("#stops") == "+8.00"
    assert_shows(seen(page)[SHADOW], picture(0)[SHADOW] * 256)


def test_zoom_repeats_pixels_and_a_channel_is_grey(page):
    actual = seen(page)
    page.press("3g")
    np.testing.assert_array_equal(seen(page, 3), actual[..., [1] * 3].repeat(3, 0).repeat(3, 1))
    page.press("f")
    assert int(page.text("#zoom").rstrip("%")) > 300


def test_overlays_and_the_pixel_under_the_mouse(page):
    plain = seen(page)
    page.press("m")
    np.testing.assert_array_equal((seen(page) != plain).any(axis=2), matte() > 0)
    page.press("p")
    sources = seen(page)
    (red, green, blue), (earlier_red, _, earlier_blue) = sources[40, 115], sources[40, 60]
    assert min(red, blue) > green + 80
    assert earlier_blue > earlier_red + 80
    page.point("#stage").perform()
    assert page.text("#probe").endswith(f"from frame {FIRST - 300} · confidence 90%")
    page.press("o")
    assert seen(page)[40, 60].argmax() == 2
    page.press(Keys.PAGE_DOWN)
    arrives(page, FIRST + 9)
    assert seen(page)[40, 60].argmax() == 0


def test_the_timeline_leads_to_the_worst_frames_and_scrubs(page):
    assert page.find("#worst").text.split()[-2:] == [str(FIRST + 9), str(FIRST + 3)]
    page.find("#worst button").click()
    arrives(page, FIRST + 9)
    page.press(Keys.PAGE_DOWN)
    arrives(page, FIRST + 3)
    assert page.text("#summary").startswith("confidence 50% · synthesised 24%")
    page.point("#timeline", -400).click_and_hold().move_by_offset(430, 0).release().perform()
    arrives(page, FIRST + 6)
    assert_shows(seen(page), picture(6))
    page.find("#frame").click()
    page.press(str(FIRST + 2), Keys.ENTER, Keys.LEFT)
    arrives(page, FIRST + 1)


@pytest.mark.parametrize(("turn", "order"), [("", [4, 2, 3, 4]), (Keys.UP, [4, 3, 2, 4])])
def test_play_loops_between_the_in_and_out_points(page, turn, order):
    page.press(Keys.RIGHT * 2, "[", Keys.RIGHT * 2, "]", turn)
    arrives(page, FIRST + 4)
    page.driver.execute_script(
        """const caption = document.getElementById("caption");
        const note = () => played.push(parseInt(caption.textContent));
        window.played = [];
        note();
        new MutationObserver(note).observe(caption, {childList: true});"""
    )
    page.press(" ")
    page.wait(lambda: page.driver.execute_script("return played.length") >= 4)
    page.press(" ", "\\", Keys.END)
    assert [frame - FIRST for frame in page.driver.execute_script("return played")[:4]] == order
    arrives(page, FIRST + COUNT - 1)


def test_frames_that_were_not_rendered_are_passed_over(browser, shots, tmp_path):
    graph = review_graph(shots / "before.####.exr", shots / "after.####.exr", tmp_path)
    graph.render([FIRST + 2, FIRST + 7])
    browser.open(tmp_path)
    arrives(browser, FIRST + 2)
    browser.press(Keys.RIGHT)
    arrives(browser, FIRST + 7)
    assert not browser.find("[data-overlay=sources]").is_enabled()
    browser.point("#timeline", -480).click().perform()
    browser.wait(lambda: browser.text("#message") == f"Frame {FIRST} is not in this review.")


def test_names_stay_text(browser, cleanplate, tmp_path):
    name = """é "a" 'b' $x ${y} {{z}} <!--<script> <img src=x onerror=alert(1)> &amp;.exr"""
    still, folder = save(tmp_path / name, picture(0)), tmp_path / "r é #1 %20 ? $x <"
    assert cleanplate("review", still, still, "--output", folder)[0] == 0
    browser.errors()
    browser.open(folder)
    assert browser.text("#title") == browser.driver.title == name
    assert browser.text("#summary") == "0 px changed"
    assert browser.errors() == []
