import shutil

import pytest

CLIPPED_OR_OVERLAPPING = """() => [...document.querySelectorAll('.plot svg:first-child')].flatMap(svg => {
    const frame = svg.getBoundingClientRect();
    const texts = [...svg.querySelectorAll('text')].map(text => [text, text.getBoundingClientRect()]);
    const level = texts.filter(([text]) => Math.abs(text.getCTM().b) < 1e-6);
    const outside = ([, box]) => box.left < frame.left - 1 || box.right > frame.right + 1
        || box.top < frame.top - 1 || box.bottom > frame.bottom + 1;
    const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.3 * Math.min(a.height, b.height);
    const crowded = ([text, box]) => level.some(([other, its]) => other !== text && meet(box, its));
    return [...texts.filter(outside), ...level.filter(crowded)].map(([text]) => text.textContent);
})"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    program = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.mark.parametrize("width", [390, 1280])
def test_opens_cleanly(browser, any_run, width):
    address = (any_run / "report.html").as_uri()
    complaints, requests = [], []
    with browser.new_page(viewport={"width": width, "height": 800}) as page:
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", complaints.append)
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(table => table.open = true)")

        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(CLIPPED_OR_OVERLAPPING) == []
    assert complaints == []
    assert requests == [address]


def test_the_verdict_fits_the_first_screen(browser, any_run):
    with browser.new_page(viewport={"width": 1280, "height": 800}, java_script_enabled=False) as page:
        page.goto((any_run / "report.html").as_uri())
        box = page.locator("#verdict").bounding_box()
    assert box["y"] + box["height"] <= 800


def test_users_text_is_shown_and_never_obeyed(browser, two_classes, hostile_names):
    with browser.new_page() as page:
        page.goto((two_classes / "report.html").as_uri())

        assert page.locator("script, b, i").count() == 0
        assert page.locator("h1").all_text_contents() == ["</title><h1>Title"]
        assert set(hostile_names) <= set(page.locator("#data td").all_text_contents())
        assert {*hostile_names[:4], "=1+1", "<b>bold</b>", "हिन्दी"} <= set(page.locator("svg text").all_text_contents())


def test_links_lead_somewhere_and_charts_have_text_alternatives(browser, regression):
    with browser.new_page() as page:
        page.goto((regression / "report.html").as_uri())
        ids = page.eval_on_selector_all("[id]", "all => all.map(one => one.id)")
        links = page.eval_on_selector_all("a", "all => all.map(one => one.getAttribute('href'))")
        described = page.eval_on_selector_all(
            "[role=img]",
            "all => all.map(one => document.getElementById(one.getAttribute('aria-describedby')).innerText)",
        )
        tables = page.locator("details table").count()
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in links} <= set(ids)
    assert all(described)
    assert len(described) == tables == len(list(regression.glob("figures/*.svg")))
