"""Every download here goes to a server on loopback that the test starts."""

import gzip
import hashlib
import io
import shutil
import tarfile
import threading
import time
import wave
import zipfile
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from fastapi.testclient import TestClient

from chalknet.cli.data import data
from chalknet.data import downloads, downloads_files, downloads_sets
from chalknet.data.downloads_sets import PUBLISHED
from chalknet.engine.session import Session
from chalknet.errors import InputError
from chalknet.labs.catalog import find_lab
from chalknet.web.app import create_app

EXTERNAL = Path(__file__).parents[3] / "shared" / "data" / "external"
TABLE = np.c_[np.arange(6), np.random.default_rng(0).integers(-1000, 1001, (6, 256)) / 1000]


def text_of(table):
    return "".join(" ".join(f"{value:g}" for value in row) + " \n" for row in table).encode()


def wav_of(samples):
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(np.array(samples, "<i2").tobytes())
    return content.getvalue()


WAVS = {"1_ann_10.wav": wav_of([1, 2, 3]), "1_ann_4.wav": wav_of([4]), "7_bo_5.wav": wav_of([-5, 6])}


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """Stands in for the publishers, and keeps what is stored apart."""
    monkeypatch.setattr(downloads, "data_folder", lambda: tmp_path / "home")
    monkeypatch.setattr(downloads, "cache_folder", lambda: tmp_path / "cache")
    monkeypatch.delenv("CHALKNET_DATA", raising=False)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    folder = tmp_path / "site"
    folder.mkdir()
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder)) as server:
        server.folder = folder
        for name, published in PUBLISHED.items():
            local = [f"http://127.0.0.1:{server.server_port}/{Path(address).name}" for address in published.addresses]
            monkeypatch.setitem(PUBLISHED, name, replace(published, addresses=tuple(local)))
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def small(site, monkeypatch):
    """Publishes tiny sets in the real layouts."""
    for part, table in (("train", TABLE), ("test", TABLE[:2])):
        (site.folder / f"zip.{part}.gz").write_bytes(gzip.compress(text_of(table)))
        fingerprint = hashlib.sha256(np.rint(table * 1000).astype("<i2").tobytes()).hexdigest()
        monkeypatch.setitem(downloads_sets._USPS_FINGERPRINTS, part, fingerprint)
    with tarfile.open(site.folder / Path(PUBLISHED["fsdd"].addresses[0]).name, "w:gz") as tar:
        for name, content in reversed(WAVS.items()):
            member = tarfile.TarInfo(f"repository/recordings/{name}")
            member.size = len(content)
            tar.addfile(member, io.BytesIO(content))
    monkeypatch.setattr(downloads_sets, "_FSDD_FILES", 3)
    monkeypatch.setattr(downloads_sets, "_FSDD_FINGERPRINT", hashlib.sha256(b"".join(WAVS.values())).hexdigest())
    return site.folder


def test_downloaded_digits_load_exactly(small):
    assert not downloads.is_present("usps")
    with pytest.raises(InputError, match="chalknet data get usps"):
        downloads.usps()
    fractions = []
    downloads.get("usps", progress=fractions.append)
    assert 0 < fractions[0] < fractions[-1] == 1
    train, test = downloads.usps()
    assert np.array_equal(train.images.reshape(6, 256), TABLE[:, 1:].astype(np.float32))
    assert test.labels.tolist() == [0, 1]


def test_downloaded_recordings_load_exactly(small):
    downloads.get("fsdd")
    found = [(word.digit, word.speaker, word.is_test, word.samples.tolist()) for word in downloads.fsdd()]
    assert found == [(1, "ann", False, [1, 2, 3]), (1, "ann", True, [4]), (7, "bo", False, [-5, 6])]


def test_offline_says_what_to_do(site):
    site.shutdown()
    site.server_close()
    with pytest.raises(InputError, match=r"offline.*--from PATH"):
        downloads.get("usps")


def test_a_refusal_is_quoted():
    with pytest.raises(InputError, match="answered 404"):
        downloads.get("fsdd")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (text_of(TABLE[::-1]), "differs"),
        (b"", "differs"),
        (b"nan inf " + b"1e300 " * 255, "differs"),
        (b"<html>Sign in to the campus network</html>", "not a table"),
        (gzip.compress(text_of(TABLE))[:200], "damaged"),
        (gzip.compress(bytes(2**20)), "holds more than"),
    ],
    ids=range(6),
)
def test_wrong_content_is_refused_and_the_stored_copy_stays(small, content, cause, monkeypatch):
    stored = downloads.get("usps").read_bytes()
    monkeypatch.setattr(downloads_files, "MOST_BYTES", 2**19)
    (small / "zip.train.gz").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        downloads.get("usps")
    assert downloads.stored_at("usps").read_bytes() == stored


def test_an_endless_download_is_stopped(small, monkeypatch):
    monkeypatch.setattr(downloads, "MOST_BYTES", 100)
    with pytest.raises(InputError, match="far larger"):
        downloads.get("usps")


@pytest.mark.parametrize("form", ["folder", "file", "zip", "bztar"])
def test_from_a_copy(small, tmp_path, form):
    copy = Path(shutil.move(small, tmp_path / "copy"))
    source = {"folder": copy, "file": copy / "zip.test.gz"}.get(form) or shutil.make_archive(tmp_path / "a", form, copy)
    result = CliRunner().invoke(data, ["get", "usps", "--from", str(source)])
    assert "passed their check" in result.output
    assert len(downloads.usps()[0].labels) == 6
    assert "already" in CliRunner().invoke(data, ["get", "usps"]).output
    assert [line.endswith("here") for line in CliRunner().invoke(data).output.splitlines()] == [True, False]


def test_a_copy_that_lacks_recordings_or_is_no_archive(small, tmp_path):
    with zipfile.ZipFile(tmp_path / "part.zip", "w") as archive:
        archive.writestr("../1_ann_4.wav", WAVS["1_ann_4.wav"])
    with pytest.raises(InputError, match="1 recordings, not 3"):
        downloads.get("fsdd", tmp_path / "part.zip")
    with pytest.raises(InputError, match="not a zip or tar"):
        downloads.get("fsdd", Path(__file__))
    assert not downloads.is_present("fsdd")


def test_the_named_folder_needs_no_command(small, monkeypatch):
    monkeypatch.setenv("CHALKNET_DATA", str(small))
    assert downloads.is_present("usps")
    assert len(downloads.usps()[1].labels) == 2
    monkeypatch.delenv("CHALKNET_DATA")
    assert not downloads.is_present("usps")


def test_a_damaged_stored_copy_says_how_to_replace_it(small):
    stored = downloads.get("usps")
    stored.write_bytes(stored.read_bytes()[:500])
    with pytest.raises(InputError, match="--again"):
        downloads.usps()
    CliRunner().invoke(data, ["get", "usps", "--again"])
    assert len(downloads.usps()[0].labels) == 6


def test_the_page_follows_a_failure_and_then_a_success(small):
    def press():
        download = client.post("/api/downloads/usps").json()
        for _ in range(3000):
            if download["stage"] in ("present", "failed"):
                break
            time.sleep(0.01)
            download = client.get("/api/downloads/usps").json()
        return download

    with TestClient(create_app(), base_url="http://localhost") as client:
        assert client.post("/api/downloads/usps").status_code == 403
        room = client.app.state.registry.open(Session(find_lab("perceptron").start()))
        client.headers["authorization"] = f"Bearer {room.key}"
        assert client.post("/api/downloads/other").status_code == 400
        hidden = (small / "zip.test.gz").rename(small / "hidden")
        assert "404" in press()["cause"]
        hidden.rename(small / "zip.test.gz")
        assert press()["stage"] == "present"


@pytest.mark.skipif(not EXTERNAL.exists(), reason="the real data sets are not beside this checkout")
def test_the_real_sets_pass_their_checks():
    downloads.get("usps", EXTERNAL)
    train, test = downloads.usps()
    x, queries = train.images.reshape(7291, -1), test.images.reshape(2007, -1)
    nearest = ((x * x).sum(1) - 2 * queries @ x.T).argmin(1)
    assert (train.labels[nearest] != test.labels).sum() == 113
    downloads.get("fsdd", EXTERNAL)
    assert sum(word.is_test for word in downloads.fsdd()) == 300
