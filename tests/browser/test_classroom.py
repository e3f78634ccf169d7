"""A presenter and touch-screen phones, on a plain-http name that is not localhost."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.browser import CLASS_HOST, advance, command, open_lab, serve

expect.set_options(timeout=30_000)

SHARED = ("--share", "--host-name", CLASS_HOST)
WATCH = "document.addEventListener('chalknet-class-frame', ({ detail }) => (window.followed = detail))"
FOLLOWED_POINTS = """followed.stages[0].panel.marks.filter((mark) => mark.drag == 'data')
    .reduce((count, mark) => count + mark.xy.shape[0], 0)"""
AXE = Path(__file__).parents[2] / "static/node_modules/axe-core/axe.min.js"


@pytest.fixture
def new_phone(new_page):
    def make():
        phone = new_page(390, 844, has_touch=True, is_mobile=True)
        phone.add_init_script(WATCH)
        return phone

    return make


def invite(presenter, server):
    address = server.address.replace("127.0.0.1", CLASS_HOST)
    open_lab(presenter, address, "perceptron")
    with presenter.expect_response(lambda r: r.url.endswith("api/class") and r.request.method == "POST") as reply:
        presenter.get_by_role("button", name="Invite class").click()
    invitation = reply.value.json()
    expect(presenter.locator(".poster .code")).to_have_text(invitation["code"])
    assert invitation["ways"][0]["address"] == address
    return address, invitation


def spot(phone, across, down):
    # A canvas has its default width until it is first painted.
    phone.wait_for_function("(document.querySelector('.touch-stage canvas')?.width ?? 300) != 300")
    phone.locator(".touch-stage canvas").scroll_into_view_if_needed()
    box = phone.locator(".touch-stage canvas").bounding_box()
    return {"x": box["x"] + across * box["width"], "y": box["y"] + down * box["height"]}


def tap(phone, across, down):
    phone.touchscreen.tap(**spot(phone, across, down))


def swipe(phone, places):
    device = phone.context.new_cdp_session(phone)
    for index, place in enumerate([spot(phone, *place) for place in places]):
        device.send(
            "Input.dispatchTouchEvent", {"type": "touchMove" if index else "touchStart", "touchPoints": [place]}
        )
    # A finger lifted at speed is a fling, and Chromium takes the next tap as stopping it.
    phone.wait_for_timeout(200)
    device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def has_points(presenter, count):
    presenter.wait_for_function(f"shown.setup.data.count == {count}")


def accessible(page):
    page.evaluate(AXE.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run(document.querySelector('.class-panel, .following'))")["violations"]
    return not [violation["id"] for violation in found if violation["impact"] in ("serious", "critical")]


def test_a_class_is_taught_from_the_invitation_to_the_next_section(page, new_phone):
    with serve(*SHARED) as server:
        address, invitation = invite(page, server)
        key, start = page.evaluate("[sessionStorage['chalknet-room'], shown.setup.data.count]")
        scanner, typist, latecomer = new_phone(), new_phone(), new_phone()

        scanner.goto(invitation["ways"][0]["link"])
        scanner.wait_for_selector(".touch-stage canvas")
        assert not scanner.evaluate("isSecureContext")
        sizes = scanner.evaluate("performance.getEntries().map((e) => [e.name, e.transferSize ?? 0])")
        assert 20_000 < sum(size for name, size in sizes if not re.search("katex|formulas", name, re.I)) < 180_000
        typist.goto(f"{address}/join")
        for code in ("WRONG2", invitation["code"].lower()):
            typist.get_by_label("The code on the screen").fill(code)
            typist.get_by_role("button", name="Join").tap()
            expect(typist.get_by_text("No class has that code" if code == "WRONG2" else "5 left")).to_be_visible()
        expect(page.get_by_text("It works: 2 joined")).to_be_visible()
        assert key not in page.content() + page.url
        assert accessible(page)
        page.keyboard.press("Escape")

        tap(scanner, 0.4, 0.3)
        tap(typist, 0.7, 0.6)
        has_points(page, start + 2)
        advance(page, 30)
        scanner.wait_for_function(f"followed.step == 30 && {FOLLOWED_POINTS} == {start + 2}")
        expect(scanner.get_by_text("4 left")).to_be_visible()
        assert accessible(scanner)

        page.get_by_role("button", name="Ask", exact=True).click()
        page.get_by_role("textbox", name="Question").fill("Will it <b>converge</b>?")
        page.get_by_role("button", name="Ask for a vote").click()
        scanner.get_by_role("button", name="A Yes").tap()
        typist.get_by_role("button", name="B No").tap()
        expect(page.get_by_text("2 of 2 answered")).to_be_visible()
        expect(scanner.get_by_role("heading", name="Will it <b>converge</b>?")).to_be_visible()
        assert not page.locator(".tally output").count()
        page.get_by_role("button", name="Reveal").click()
        for screen in (page, scanner):
            expect(screen.locator(".tally output")).to_have_text(["1", "1"])

        page.get_by_role("button", name="Ask", exact=True).click()
        page.get_by_role("button", name="Ask for a drawing").click()
        for phone, slope in ((scanner, 0.1), (typist, 0.06)):
            expect(phone.get_by_text("Draw it on the picture")).to_be_visible()
            swipe(phone, [(0.25 + 0.1 * at, 0.2 + slope * at) for at in range(6)])
        expect(page.get_by_text("2 of 2 answered")).to_be_visible()
        drawn = "marks.find((mark) => mark.legend == 'predicted')?.counts.shape[0]"
        assert page.evaluate(f"shown.runs[0].picture.panels[0].{drawn}") is None
        page.get_by_role("button", name="Reveal").click()
        page.wait_for_function(f"shown.runs[0].picture.panels[0].{drawn} == 2")
        scanner.wait_for_function(f"followed.stages[0].panel.{drawn} == 2")
        page.get_by_role("button", name="Close", exact=True).click()
        expect(scanner.locator(".class-question")).to_have_count(0)

        nickname = scanner.locator(".nickname").inner_text()
        scanner.get_by_role("button", name="Try it yourself").tap()
        expect(scanner).to_have_url(re.compile("labs/perceptron"))
        scanner.wait_for_function("window.shown?.transport.step == 30")
        command(scanner, type="erase")
        assert page.evaluate("shown.setup.data.count") == start + 2
        scanner.get_by_role("button", name="Back to class").tap()
        expect(scanner.locator(".nickname")).to_have_text(nickname)

        page.get_by_role("button", name="2 here").click()
        page.get_by_role("button", name=f"Remove: {nickname}").click()
        expect(scanner.get_by_text("has removed you")).to_be_visible()
        has_points(page, start + 1)
        page.get_by_role("button", name=f"Undo: {nickname}").click()
        has_points(page, start + 2)

        page.get_by_role("button", name="Settings").click()
        page.get_by_label("Lock the room").check()
        expect(page.get_by_role("button", name="Locked")).to_be_attached()
        latecomer.goto(invitation["ways"][0]["link"])
        expect(latecomer.get_by_text("locked the room")).to_be_visible()
        expect(scanner.locator(".nickname")).to_have_text(nickname)

        page.on("dialog", lambda dialog: dialog.accept())
        page.get_by_role("button", name="Sections").click()
        page.get_by_role("button", name="Start a new section").click()
        expect(typist.get_by_text("That class has ended")).to_be_visible()
        expect(page.locator(".poster .code")).not_to_have_text(invitation["code"])
        has_points(page, start)


def test_after_a_kill_everyone_returns_by_themselves_and_no_point_is_doubled(page, new_phone, tmp_path):
    phone = new_phone()
    with serve(*SHARED, home=tmp_path) as server:
        address, invitation = invite(page, server)
        start = page.evaluate("shown.setup.data.count")
        advance(page, 12)
        phone.goto(invitation["ways"][0]["link"])
        tap(phone, 0.5, 0.3)
        phone.wait_for_function(f"{FOLLOWED_POINTS} == {start + 1}")
        nickname = phone.locator(".nickname").inner_text()
        # Only the presenter's own steps wait for the autosave.
        phone.wait_for_timeout(1500)
        server.process.kill()
        expect(phone.get_by_text("Connection lost")).to_be_visible()
        tap(phone, 0.6, 0.6)
    with serve(*SHARED, "--port", address.rsplit(":", 1)[1], home=tmp_path):
        has_points(page, start + 2)
        phone.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
        command(page, type="step")
        phone.wait_for_function(f"followed.step == 13 && {FOLLOWED_POINTS} == {start + 2}")
        expect(phone.locator(".nickname")).to_have_text(nickname)
        expect(phone.get_by_text("3 left")).to_be_visible()

        other_tab = page.context.new_page()
        open_lab(other_tab, address, "lms")
        other_tab.get_by_role("button", name="Invite class").click()
        other_tab.get_by_role("button", name=f"Return to class {invitation['code']}").click()
        other_tab.wait_for_function("window.shown?.transport.step == 13 && shown.lab.entry.id == 'perceptron'")


def test_without_sharing_the_invitation_explains_how(page, server):
    open_lab(page, server.address, "perceptron")
    page.get_by_role("button", name="Invite class").click()
    expect(page.get_by_text("chalknet --share")).to_be_visible()
