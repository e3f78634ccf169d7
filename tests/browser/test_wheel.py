import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

from scripts.browser import advance, open_lab, serve

ROOT = Path(__file__).parents[2]


def test_a_wheel_installed_outside_the_checkout_serves_a_lab(page, tmp_path, monkeypatch):
    # Building replaces the bundle, which other tests are serving, so it happens in a copy.
    source, site = tmp_path / "source", tmp_path / "site"
    skipped = shutil.ignore_patterns(".*cache", ".git", ".venv", "__pycache__", "node_modules", "dist")
    shutil.copytree(ROOT, source, ignore=skipped)
    uv = shutil.which("uv", path=sysconfig.get_path("scripts"))
    subprocess.run([uv, "build", "--quiet", "--wheel", "--python", sys.executable], cwd=source, check=True)
    (wheel,) = (source / "dist").glob("*.whl")
    assert wheel.stat().st_size < 10_000_000
    assert not [name for name in zipfile.ZipFile(wheel).namelist() if "node_modules" in name]
    install = [uv, "pip", "install", "--quiet", "--no-deps", "--python", sys.executable, "--target", site, wheel]
    subprocess.run(install, check=True)
    shutil.rmtree(source)

    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(site))
    origin = [sys.executable, "-c", "from chalknet.web.pages import BUNDLE; print(BUNDLE)"]
    assert subprocess.check_output(origin, text=True).startswith(str(site))
    with serve() as server:
        open_lab(page, server.address, "perceptron")
        advance(page, 3)
        page.wait_for_selector(".katex")
        assert page.get_by_test_id("step").inner_text() == "3"
