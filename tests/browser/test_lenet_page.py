from scripts.browser import open_lab


def test_drawing_on_the_pad(page, server):
    open_lab(page, server.address, "lenet")
    box = page.locator("[data-panel=pad] canvas").first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] - 20, steps=5)
    page.mouse.up()
    page.wait_for_function("shown.setup.values.strokes.length > 1")
    page.get_by_role("button", name="Clear the pad").click()
    page.wait_for_function("shown.setup.values.strokes.length == 0")


def test_the_download_button_shows_progress_then_a_failure_then_moves_on(page, server):
    """The page's requests are answered here, so the server never starts a download."""
    answer = {"stage": "fetching", "fraction": 0.4, "cause": ""}
    page.route("**/api/downloads/*", lambda route: route.fulfill(json=answer))
    open_lab(page, server.address, "lenet")
    button = page.get_by_role("button", name="Get the USPS digits")
    button.click()
    page.wait_for_function("document.querySelector('button progress')?.value == 0.4")
    answer |= {"stage": "failed", "cause": "Is this computer offline?"}
    page.get_by_text("Is this computer offline?").wait_for()
    answer["stage"] = "present"
    button.click()
    page.wait_for_function("shown.setup.values.dataset == 'usps'")
