"""Steps that many browser tests take."""


def press(page, name, within=None):
    """Click a button or link that leads to another page."""
    scope = within or page
    target = scope.get_by_role("button", name=name, exact=True).or_(
        scope.get_by_role("link", name=name, exact=True)
    )
    with page.expect_navigation():
        target.first.click()


def search_like(page, label="shape/stars", method="roi"):
    page.goto(f"/collections/Samples?label={label}")
    page.get_by_label("Method").select_option(method)
    press(page, "More like this")


def names(page):
    return page.locator(".card img").evaluate_all("images => images.map(image => image.alt)")


def mark(page, number, how="Relevant"):
    page.locator(".card").nth(number).get_by_role("button", name=how, exact=True).click()
