"""The shipped nginx configuration, with TLS and a path prefix, in front of two real servers."""

import shutil
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect

from scripts.browser import CLASS_HOST, open_lab, serve

NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
DEPLOY = Path(__file__).parents[2] / "deploy"
PASSPHRASE = "chalk and talk"

pytestmark = pytest.mark.skipif(not NGINX, reason="nginx is not installed")


def configure(folder, port, servers):
    """Only addresses and paths differ from what is shipped."""
    site = (DEPLOY / "nginx.conf").read_text().replace("listen 443", f"listen 127.0.0.1:{port}")
    for name, server in zip("ab", servers, strict=True):
        site = site.replace(f"{name}:8645", server.address.removeprefix("http://"))
    (folder / "site.conf").write_text(site.replace("/etc/nginx/tls", str(folder)))
    paths = "".join(
        f"{kind}_temp_path {folder}/{kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    )
    main = (DEPLOY / "nginx-main.conf").read_text()
    main = main.replace(
        "include /etc/nginx/conf.d/chalknet.conf;", f"{paths} access_log access.log; include site.conf;"
    )
    (folder / "main.conf").write_text(f"daemon off; master_process off; pid nginx.pid; {main}")
    certificate = f"req -x509 -newkey rsa:2048 -nodes -subj /CN={CLASS_HOST} -keyout privkey.pem -out fullchain.pem"
    subprocess.run(["openssl", *certificate.split()], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def site(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"https://{CLASS_HOST}:{port}/chalknet"
    with ExitStack() as stack, ThreadPoolExecutor() as pool:
        options, env = ("--public-url", address, "--visitors", "labs"), {"CHALKNET_PASSPHRASE": PASSPHRASE}
        servers = pool.map(lambda letter: stack.enter_context(serve(*options, "--letter", letter, env=env)), "AB")
        configure(tmp_path, port, list(servers))
        nginx = stack.enter_context(subprocess.Popen([NGINX, "-p", tmp_path, "-e", "stderr", "-c", "main.conf"]))
        stack.callback(nginx.terminate)
        while not (tmp_path / "nginx.pid").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                nginx.wait(0.05)
        yield address


def test_each_class_reaches_its_own_server(site, new_page, tmp_path):
    # A room goes to the server with fewer connections. Files still loading count too, so it may take a few rooms.
    by_server = {}
    for _ in range(6):
        page = new_page(ignore_https_errors=True)
        open_lab(page, site, "perceptron")
        by_server.setdefault(page.evaluate("sessionStorage['chalknet-room'][0]"), page)
        if len(by_server) == 2:
            break
    presenters = list(by_server.values())
    keys = [presenter.evaluate("sessionStorage['chalknet-room']") for presenter in presenters]
    assert sorted(key[:2] for key in keys) == ["A.", "B."]
    start = presenters[0].evaluate("shown.setup.data.count")

    phone = new_page(390, 844, has_touch=True, ignore_https_errors=True)
    for presenter, key in zip(presenters, keys, strict=True):
        presenter.get_by_role("button", name="Invite class").click()
        for words in ("a guess", PASSPHRASE):
            presenter.get_by_label("passphrase").fill(words)
            with presenter.expect_response("**/api/class") as reply:
                presenter.keyboard.press("Enter")
            assert reply.value.ok == (words == PASSPHRASE)
        (way,) = reply.value.json()["ways"]
        assert way["link"].startswith(f"{site}/join#{key[0]}")
        assert presenter.evaluate("shown.setup.data.count") == start
        phone.goto(way["link"])
        expect(presenter.get_by_text("It works: 1 joined")).to_be_visible(timeout=30_000)
        # A canvas has its default width until it is first painted.
        phone.wait_for_function("(document.querySelector('.touch-stage canvas')?.width ?? 300) != 300")
        phone.locator(".touch-stage canvas").tap()
        presenter.wait_for_function(f"shown.setup.data.count == {start + 1}")

    presenters[1].reload()
    phone.get_by_role("button", name="Try it yourself").tap()
    for page in (presenters[1], phone):
        page.wait_for_function(f"window.shown?.setup.data.count == {start + 1}")
    log = (tmp_path / "access.log").read_text()
    assert "/chalknet/api/class" in log
    assert not any(secret in log for secret in (*keys, way["link"].split("#")[1][:6]))
