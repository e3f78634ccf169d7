"""A class over real websockets."""

import asyncio
import json

import numpy as np

from chalknet.web.follower import MOST_UNSEEN
from scripts.clients import Presenter, Student, data_points

VOTE = {"text": "=Which?", "choices": ["a", "b", "c"], "correct": 1}


async def gather(address, students=1, lab="perceptron", **rules):
    presenter = await Presenter(address).enter(lab)
    code = await presenter.invite(**rules)
    return presenter, code, *[await Student(address).join(code) for _ in range(students)]


async def test_the_server_enforces_the_rate_the_quota_and_the_freeze(running):
    async with running() as (address, _):
        presenter, _, student = await gather(address, rate=0.01)
        start = presenter.count
        assert await student.tap(0.1, 0.1, name="first") == ""
        assert "Not so fast" in await student.tap(0.2, 0.2)
        assert await student.tap(0.1, 0.1, name="first") == ""
        await presenter.call("class/rules", {"rate": 10, "quota": 1})
        assert "no points left" in await student.tap(0.3, 0.3)
        await presenter.call("class/rules", {"frozen": True, "quota": 5})
        assert "frozen" in await student.tap(0.3, 0.3)
        await presenter.do("pause")
        assert presenter.count == start + 1
        assert (await presenter.call("class/rules", {"rate": 1e9})).status_code == 422


async def test_answers_are_hidden_from_every_page_until_they_are_revealed(running):
    async with running() as (address, _):
        presenter, _, one, two = await gather(address, 2)
        await presenter.call("class/question", VOTE)
        for student, choice in ((one, 0), (one, 1), (two, 2)):
            assert await student.submit("answer", answer={"poll": 1, "choice": choice}) == ""
        assert "not an answer" in await one.submit("answer", answer={"poll": 1, "choice": 3})
        assert "revealed" in await one.submit("fork")
        await presenter.call("class/question", VOTE)
        await presenter.until(lambda: presenter.state and presenter.state["answered"] == 2)
        polls = [
            message.get("poll") or (message.get("state") or {}).get("poll") for message in one.heard + presenter.heard
        ]
        assert {(poll["counts"], poll["correct"]) for poll in polls if poll} == {(None, None)}

        await presenter.call("class/stop", {})
        assert "closed" in await two.submit("answer", answer={"poll": 1, "choice": 1})
        await presenter.call("class/students/2", {"standing": "muted"})
        await presenter.call("class/reveal", {})
        await one.until(lambda: one.latest["part"]["poll"]["revealed"])
        assert [one.latest["part"]["poll"][name] for name in ("counts", "correct")] == [[0, 1, 0], 1]
        assert "closed" in await one.submit("answer", answer={"poll": 1, "choice": 0})
        assert "muted" in await two.tap(0, 0)


async def test_a_new_section_archives_the_old_and_shuts_its_code(running):
    async with running() as (address, _):
        presenter, code, student = await gather(address, quota=7)
        start = presenter.count
        await student.tap(0.1, 0.1)
        await student.submit("fork")
        await presenter.call("class/question", VOTE)
        await student.submit("answer", answer={"poll": 1, "choice": 1})
        await presenter.do("advance", steps=5)
        fresh = (await presenter.call("class/section", {})).json()["code"]
        await student.until(lambda: student.dismissal == "ended")
        await presenter.until(lambda: presenter.count == start and presenter.screen["transport"]["step"] == 0)
        assert (await student.join(code)).dismissal == "unknown"
        assert (await student.join(fresh)).latest["part"]["rules"]["quota"] == 7
        answers = (await presenter.call(f"class/sections/{code}/answers")).text.splitlines()[1].split(",")
        assert (answers[1], *answers[3:]) == ("'=Which?", "b", "yes")
        scene = (await presenter.call(f"class/sections/{code}/scene")).json()
        assert (await presenter.call("scene", scene)).is_success
        await presenter.until(lambda: presenter.count == start + 1)
        stranger = await Presenter(address).enter()
        assert (await stranger.call(f"class/sections/{code}/answers")).status_code == 404


async def test_nothing_that_a_student_holds_gives_the_presenters_powers(running):
    async with running() as (address, _):
        presenter, code, student = await gather(address)
        await presenter.do("set", values={"step_size": 0.5})
        await presenter.do("advance", steps=20)
        await presenter.do("seek", step=5)
        await student.post(type="request", number=1, command={"type": "erase"})
        assert await student.submit("fork") == ""
        sandbox = await Presenter(address).enter(key=student.latest["forked"]["key"])
        transport = sandbox.screen["transport"]
        assert (transport["step"], transport["horizon"], transport["can_undo"]) == (5, 5, False)
        await sandbox.do("erase")
        await presenter.do("pause")
        assert (sandbox.count, presenter.count > 0) == (0, True)
        assert presenter.key not in json.dumps(student.heard + sandbox.heard)
        impostor = Presenter(address)
        for impostor.key in (code, student.token, sandbox.key):
            for path, body in (("class", {}), ("class/students", None), ("class/reveal", {}), ("class/sections", None)):
                assert (await impostor.call(path, body)).status_code == 403
        assert (await sandbox.call("scene", "x" * 5_000_000)).status_code == 413


async def test_a_locked_room_lets_its_own_back_in_and_removal_can_be_undone(running):
    async with running() as (address, _):
        presenter, code, student = await gather(address)
        start, nickname = presenter.count, student.latest["joined"]["nickname"]
        await student.tap(0.1, 0.1)
        await presenter.call("class/rules", {"locked": True})
        assert (await Student(address).join(code)).dismissal == "locked"
        await presenter.call("class/students/1", {"standing": "removed"})
        await student.until(lambda: student.dismissal == "removed")
        await presenter.until(lambda: presenter.count == start)
        assert (await student.join(code)).dismissal == "removed"
        await presenter.call("class/students/1", {"standing": "active"})
        assert (await student.join(code)).latest["joined"]["nickname"] == nickname
        await presenter.until(lambda: presenter.count == start + 1)

        woken = Student(address)
        woken.token = student.token
        await woken.join(code)
        await student.socket.wait_closed()
        assert student.dismissal == "elsewhere"
        assert [entry["here"] for entry in (await presenter.call("class/students")).json()] == [True]


async def test_guessing_is_limited_but_a_class_behind_the_same_address_gets_in(running):
    async with running() as (address, _):
        _, code, insider = await gather(address)
        other, other_code = await gather(address, 0)
        guesses = await asyncio.gather(*(Student(address).join(f"0{number:05}") for number in range(60)))
        assert {guess.dismissal for guess in guesses} == {"unknown", "wait"}
        tries = await asyncio.gather(*(Student(address).join(text) for text in ("000000", "000000", other_code)))
        assert tries[-1].dismissal == "wait"
        link = (await other.call("class")).json()["ways"][0]["link"]
        for student, text in ((Student(address), code), (insider, code), (Student(address), link.split("#")[1])):
            assert (await student.join(text)).dismissal is None


async def test_a_stalled_phone_holds_nobody_up_and_then_gets_the_current_picture(running):
    async with running() as (address, _):
        presenter, _, asleep, awake = await gather(address, 2, "mlp")
        asleep.stalled = True
        await presenter.do("play")
        await awake.until(lambda: awake.frames > MOST_UNSEEN + 6)
        await presenter.do("add", xy=[(0.5, 0.25)])
        await presenter.do("pause")
        assert asleep.frames == MOST_UNSEEN
        await asleep.post(type="seen", frames=MOST_UNSEEN)
        asleep.stalled, stage = False, presenter.screen["runs"][0]["picture"]["panels"][0]
        for phone in (asleep, awake):
            await phone.until(lambda p=phone: p.view["step"] == presenter.screen["transport"]["step"])
            await phone.until(lambda p=phone: len(data_points(p.view["stages"][0]["panel"])) == presenter.count)
            np.testing.assert_allclose(data_points(phone.view["stages"][0]["panel"]), data_points(stage), atol=0.01)


async def test_a_malformed_message_is_refused_and_the_connection_lives(running):
    async with running() as (address, _):
        _, _, student = await gather(address)
        for message in ("{", '{"type": "tap"}', '{"type": "seen", "frames": -1}', b"\x00"):
            await student.socket.send(message)
        await student.until(lambda: sum(bool(message.get("refusal")) for message in student.heard) == 4)
        assert await student.tap(0.1, 0.1) == ""
