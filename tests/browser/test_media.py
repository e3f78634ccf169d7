"""Playing, recording and opening files, under the page's real Content-Security-Policy."""

import io

import numpy as np
import pytest
import scipy
from PIL import Image
from playwright.sync_api import expect

from chalknet.data import words
from scripts import browser as real

WATCH = """
document.addEventListener("chalknet-frame", ({ detail }) => (window.shown = detail.screen));
const play = HTMLMediaElement.prototype.play;
HTMLMediaElement.prototype.play = function () {
  return play.call(this).then(() => (window.played = this.duration));
};
"""


def wav_of(word, times):
    """In stereo at 48 kHz, as a recorder would save it."""
    corpus = words.synthetic()
    sound = np.tile(np.pad(corpus.sounds[np.argmax(corpus.words == corpus.vocabulary.index(word))], 2_000), times)
    file, samples = io.BytesIO(), 20_000 * scipy.signal.resample_poly(sound, 6, 1)
    scipy.io.wavfile.write(file, 48_000, np.column_stack([samples, samples]).astype(np.int16))
    return file.getvalue()


def picture_of(width, height, kind):
    """Black on top and white below."""
    file = io.BytesIO()
    Image.linear_gradient("L").resize((width, height)).convert("RGB").save(file, kind)
    return file.getvalue()


@pytest.fixture(scope="module")
def listening(browser, tmp_path_factory):
    """A Chromium whose microphone hears "stop" again and again."""
    file = tmp_path_factory.mktemp("microphone") / "stop.wav"
    file.write_bytes(wav_of("stop", 1))
    flags = ["--use-fake-device-for-media-stream", f"--use-file-for-fake-audio-capture={file}", "--disable-gpu"]
    with browser.browser_type.launch(executable_path=real.installed_chromium(), args=flags) as running:
        yield running


@pytest.fixture
def page(listening):
    page, errors = listening.new_context(permissions=["microphone"]).new_page(), []
    page.on("pageerror", lambda error: errors.append(error))
    page.add_init_script(WATCH)
    yield page
    page.context.close()
    assert not errors


def until(page, condition):
    """The policy forbids the eval that wait_for_function polls with."""
    for _ in range(600):
        if page.evaluate(f"() => Boolean({condition})"):
            return
        page.wait_for_timeout(100)
    raise TimeoutError(condition)


def open_lab(page, server, lab):
    page.goto(f"{server.address}/labs/{lab}")
    until(page, "window.shown")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def choose(page, button, name, content):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files({"name": name, "mimeType": "application/octet-stream", "buffer": content})


def expect_error(page, text):
    expect(page.locator(".notice.error:visible")).to_contain_text(text, timeout=30_000)


def test_pictures_are_opened_and_bad_ones_refused(page, server):
    open_lab(page, server, "image-coding")
    choose(page, "Open a picture", "cut.png", picture_of(64, 64, "png")[:30])
    expect_error(page, "not an image that this browser can read")
    choose(page, "Open a picture", "tiny.png", picture_of(8, 8, "png"))
    expect_error(page, "too small")
    choose(page, "Open a picture", "large.jpg", picture_of(1_600, 800, "jpeg"))
    until(page, "shown.setup.values.photo == 'own'")
    original = "shown.runs[0].picture.panels[1].marks[0].values"
    assert page.evaluate(f"() => {original}.shape") == [128, 256]
    assert page.evaluate(f"() => {original}.data[0] - {original}.data.at(-1)") > 245
    page.keyboard.press("Control+z")
    until(page, "shown.setup.values.photo == 'camera' && !shown.setup.data.count")


def test_the_party_plays_and_takes_a_sound_file(page, server):
    open_lab(page, server, "cocktail")
    press(page, "Listen: y₂")
    until(page, "window.played == 4")
    press(page, "Join in")
    for name, content in (("empty.wav", b""), ("text.mp3", b"not a sound" * 99), ("cut.wav", wav_of("go", 1)[:20])):
        choose(page, "Choose a file", name, content)
        expect_error(page, "not a sound file that this browser can read")
    choose(page, "Choose a file", "go.wav", wav_of("go", 2))
    until(page, "shown.setup.values.microphones == 4")
    expect(page.get_by_role("dialog")).to_have_count(0, timeout=30_000)


def test_words_are_taught_by_file_and_by_microphone(page, server):
    open_lab(page, server, "speech")
    press(page, "Teach a word")
    page.get_by_label("Word", exact=True).fill("<b>yes")
    choose(page, "Choose a file", "yes.wav", wav_of("yes", 3))
    expect(page.locator(".notice:visible")).to_contain_text("Added “<b>yes”", timeout=30_000)
    page.get_by_label("Word", exact=True).fill("stop")
    press(page, "Record")
    expect(page.get_by_text("Speak now")).to_be_visible(timeout=30_000)
    page.wait_for_timeout(2_000)
    press(page, "Stop")
    until(page, "shown.runs[0].picture.panels[0].title.includes('stop') && shown.runs[0].status.kind == 'running'")

    rows = page.evaluate("() => shown.setup.data.count")
    page.get_by_label("Word", exact=True).fill("never mind")
    press(page, "Record")
    expect(page.get_by_text("Speak now")).to_be_visible(timeout=30_000)
    page.wait_for_timeout(1_000)
    page.keyboard.press("Escape")
    press(page, "Say a word")
    choose(page, "Choose a file", "yes.wav", wav_of("yes", 1))
    until(page, "shown.runs[0].picture.panels[0].title.includes('your word')")
    assert page.evaluate("() => shown.setup.data.count") == rows


def test_a_refused_microphone_is_explained(page, server):
    page.context.clear_permissions()
    page.context.grant_permissions([])
    open_lab(page, server, "cocktail")
    press(page, "Join in")
    press(page, "Record")
    expect_error(page, "not allowed")
    expect(page.get_by_role("button", name="Choose a file")).to_be_enabled()
