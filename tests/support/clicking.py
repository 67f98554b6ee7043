"""Steps that many browser tests take."""

from contextlib import contextmanager

from playwright.sync_api import expect

RESULTS = ".sections .card"


@contextmanager
def leading_on(page):
    """Wait for another page, or for other results in this one."""
    page.evaluate("(document.querySelector('#results') ?? document.body).dataset.left = ''")
    yield
    page.wait_for_selector("body:not([data-left], :has([data-left])) main", state="attached")
    page.wait_for_load_state()


def control(page, name, within=None):
    """A button or a link, in whichever menu it has to be looked for."""
    scope = within or page
    shown, every = (
        scope.get_by_role("button", name=name, exact=True, include_hidden=hidden).or_(
            scope.get_by_role("link", name=name, exact=True, include_hidden=hidden)
        )
        for hidden in (False, True)
    )
    return revealed((shown if shown.count() else every).first)


def revealed(target):
    menu = target.locator("xpath=ancestor::details[not(@open)]/summary")
    target.wait_for(state="attached")
    if menu.count():
        menu.click()
    return target


def press(page, name, within=None):
    """Click something that leads to another page, or to other results."""
    target = control(page, name, within)
    with leading_on(page):
        target.click()


def choose_method(page, method):
    revealed(page.locator("#ask [name=method]")).select_option(method)
    page.keyboard.press("Escape")


def switch_method(page, method):
    with leading_on(page):
        page.locator("#query").get_by_label("Method").select_option(method)


def ask_with(page, *files):
    with leading_on(page):
        page.get_by_label("Choose a picture").set_input_files(files)


def search_like(page, label="shape/stars", method="roi"):
    page.goto(f"/collections/Samples?label={label}")
    first = page.locator(RESULTS).first.get_attribute("data-id")
    page.goto(f"/pictures/{first}")
    choose_method(page, method)
    press(page, "More like this")


def names(page):
    return page.locator(f"{RESULTS} img").evaluate_all("images => images.map(image => image.alt)")


def mark(page, number, how="Relevant"):
    page.locator(RESULTS).nth(number).get_by_role("button", name=how, exact=True).click()


def expect_marks(page, text):
    expect(page.locator("#tray [role=status]")).to_have_text(text)


def refine_mountains(page, wang):
    """The main job, in a collection of Wang."""
    choose_method(page, "roi")
    ask_with(page, wang / "image.orig/850.jpg")
    page.wait_for_function("() => document.querySelector('.card img').naturalWidth > 0")

    def mountains():
        return [name[0] == "8" and len(name) == 7 for name in names(page)]

    seen, by_scrolling = names(page)[:20], sum(mountains()[20:40])
    assert seen[0] == "850.jpg"
    for number, is_mountain in enumerate(mountains()[:20]):
        mark(page, number, "Relevant" if is_mountain else "Irrelevant")
    press(page, "Refine")
    assert sum(mountains()[:20]) > by_scrolling
    assert not set(seen) & set(names(page))
