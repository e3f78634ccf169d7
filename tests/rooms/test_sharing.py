"""Who may do what on a shared server, and how its time, memory and wifi are shared out."""

import socket
import threading
import time
from types import SimpleNamespace

import httpx
import psutil
import pytest

from chalknet.engine import scheduler
from chalknet.engine.commands import Reset
from chalknet.engine.session import Session
from chalknet.labs.catalog import find_lab, labs
from chalknet.rooms import registry as limits
from chalknet.rooms import sandboxes
from chalknet.rooms.board import Board
from chalknet.rooms.overlay import Overlay
from chalknet.web import broadcast
from chalknet.web.hosting import Hosting
from scripts.clients import Presenter, Student

# The tests' own server takes this header from loopback, as it would from a proxy. Nothing is sent to the address.
ELSEWHERE = {"X-Forwarded-For": "192.0.2.7"}


async def test_by_default_other_computers_may_only_join(running):
    async with running() as (address, _):
        presenter = await Presenter(address).enter()
        student = await Student(address).join(await presenter.invite(), additional_headers=ELSEWHERE)
        stranger = await Presenter(address).enter(additional_headers=ELSEWHERE)
        assert (stranger.key, stranger.latest["notice"]["kind"]) == (None, "refused")
        async with httpx.AsyncClient(base_url=address, headers=ELSEWHERE, trust_env=False) as http:
            assert (await http.get("/")).headers["location"] == "join"
            assert (await http.get("/api/lessons")).status_code == 403
        await student.submit("fork")
        sandbox = await Presenter(address).enter(key=student.latest["forked"]["key"], additional_headers=ELSEWHERE)
        assert sandbox.latest["welcome"]["tier"] == "sandbox"


async def test_visitors_fill_only_their_own_places_and_need_the_passphrase(running, monkeypatch):
    for tier in ("host", "visitor"):
        monkeypatch.setitem(limits.MOST_ROOMS, tier, 2)
    async with running(visitors="labs", passphrase="open sesame") as (address, _):
        first, second, third = [await Presenter(address).enter(additional_headers=ELSEWHERE) for _ in range(3)]
        assert "full" in third.latest["notice"]["message"]
        assert (await Presenter(address).enter()).screen
        assert (await first.call("class", {"passphrase": "open sesame"})).json()["code"]
        statuses = [(await second.call("class", {"passphrase": "guess"})).status_code for _ in range(11)]
        assert statuses == [403] * 10 + [429]


async def test_an_unshared_server_starts_no_class(running):
    async with running(shared=False) as (address, _):
        assert "--share" in (await (await Presenter(address).enter()).call("class", {})).json()["detail"]


def test_a_shared_server_answers_to_addresses_and_private_names_only():
    names = ("192.0.2.7", "laptop.local", "lab.example.edu", "other.example.edu")
    assert [Hosting(shared=True, names=names[2:3]).answers_to(name) for name in names] == [True, True, True, False]
    assert not any(map(Hosting().answers_to, names))


def test_the_wifis_address_is_offered_before_a_vpns_or_a_bridges(monkeypatch):
    interfaces = {
        "lo": "127.0.0.1",
        "docker0": "192.0.2.1",
        "tun0": "192.0.2.2",
        "eth1": "192.0.2.3",
        "wlan0": "192.0.2.9",
    }
    entries = {name: [SimpleNamespace(family=socket.AF_INET, address=address)] for name, address in interfaces.items()}
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: entries)
    monkeypatch.setattr(
        psutil, "net_if_stats", lambda: {name: SimpleNamespace(isup=name != "eth1") for name in entries}
    )
    assert Hosting(shared=True, port=80).addresses() == [f"http://192.0.2.{last}:80" for last in (9, 1, 2)]


def test_guests_slow_evenly_and_the_presenter_last(monkeypatch):
    clock, done = [0.0], threading.Event()
    monkeypatch.setattr(scheduler, "_work_clock", lambda: clock[0])

    class Greedy:
        def __init__(self, guest, seconds):
            self.guest, self.seconds, self.had = guest, seconds, 0.0

        def due(self):
            return float("inf") if done.is_set() else 0.0

        def turn(self):
            clock[0] += self.seconds
            self.had += self.seconds * (clock[0] > 2)
            if clock[0] > 22:
                done.set()

    host, *guests = [Greedy(False, 0.004), *(Greedy(True, 0.001 * (1 + place % 4)) for place in range(50))]
    shared = scheduler.Scheduler()
    shared.submit(lambda: [shared.add(job) for job in (host, *guests)])
    assert done.wait(60)
    shared.close()
    assert host.had == pytest.approx(12, rel=0.1)
    assert [guest.had for guest in guests] == pytest.approx([8 / 50] * 50, rel=0.15)


async def test_in_a_crowd_a_sandbox_moves_its_stage_and_is_exact_when_paused(running, monkeypatch):
    monkeypatch.setattr("chalknet.rooms.room.Room.crowd", 60)
    async with running(visitors="labs") as (address, _):
        page, pictures = await Presenter(address).enter("mlp", additional_headers=ELSEWHERE), []
        fine = page.screen["runs"][0]["picture"]["panels"][0]["marks"][0]["values"].size
        await page.do("play")
        page.on_frame = lambda: pictures.append(page.screen["runs"][0]["picture"])
        await page.until(lambda: len(pictures) >= 6)
        fields = [picture["panels"][0]["marks"][0]["values"] for picture in pictures[:6]]
        assert len({field.tobytes() for field in fields}) == 6
        assert len({str(picture["card"]) for picture in pictures[:6]}) <= 2
        await page.do("pause")
        assert 4 * fields[0].size < fine == pictures[-1]["panels"][0]["marks"][0]["values"].size


def test_a_guests_undo_is_held_to_its_memory(monkeypatch):
    monkeypatch.setattr(sandboxes, "MOST_GUEST_BYTES", 20_000)
    session = Session(find_lab("perceptron").start())
    for seed in range(40):
        session.apply(Reset(seed=seed))
    sandboxes.trim(session)
    assert sandboxes.size_of(session) <= 20_000
    assert (session.lab.seed, 0 < len(session.undos.past) < 10) == (39, True)


@pytest.mark.parametrize("lab", labs())
async def test_every_lab_can_be_followed_at_eight_frames_a_second_in_thirty_kilobytes(lab, monkeypatch):
    """On a clock that only the broadcast's own waits move."""
    session, clock, frames = Session(find_lab(lab).start()), [time.monotonic()], []
    monkeypatch.setattr(broadcast, "perf_counter", lambda: clock[0])
    monkeypatch.setattr("chalknet.rooms.limits.time", SimpleNamespace(monotonic=lambda: clock[0]))
    board, room = Board((), print, print), SimpleNamespace(version=0, player=SimpleNamespace(session=session))
    cast = broadcast.Broadcast(SimpleNamespace(room=room, board=board, overlay=Overlay(board)))
    began = clock[0]
    while clock[0] < began + 3:
        cast.turn()
        frames.append(cast._frame)
        room.version += 1
        session.run.advance(min(round(session.lab.speed / 9) + 1, 200))
        clock[0] = cast.due()
    # A photograph is sent whole, and less often: its fine detail is what the lab is about.
    assert len(frames) >= 3 * (1 if lab == "image-coding" else 8)
    assert sum(len(frame.change) for frame in frames[1:]) <= (clock[0] - began) * 30_000
