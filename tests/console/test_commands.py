import json
import os
import resource
import socket
import stat
import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import pytest


def test_a_person_tunes_it_over_the_serial_line(robot):
    serial = robot.serial
    serial.send(b"SET Gaze.Fol\t3x\x7f\r")
    assert serial.reply()[-2:] == ["gaze.follow_s = 3 s", "ok"]
    serial.send(b"\x1b[A\x7f4\r\n")
    assert serial.reply()[-2:] == ["gaze.follow_s = 4 s", "ok"]
    for line, message in {
        "set gaze.folow_s 2": "did you mean gaze.follow_s?",
        "set gaze.follow_s nan": "0.2 to 20 s",
        "set gaze.follow_s 1,5": "0.2 to 20 s",
        "set gaze.follow_s 1 5": "0.2 to 20 s",
        "set gaze.follow_s 99": "0.2 to 20 s",
        "set gaze.mode": "follow, lock or fixed",
        "stauts": "did you mean status?",
        "hold on": "type it as: hold",
        "watch giro": "did you mean gyro?",
        "watch gyro 5000": "0.1 to 500 Hz",
    }.items():
        assert message in serial.ask(line)[-1].removeprefix("error: ") != serial.ask(line)[-1]
    assert serial.ask("set reflex.rbf = off  # to try")[1:] == ["reflex.rbf = off", "ok"]

    diff = serial.ask("diff")[1:]
    assert diff == ["set gaze.follow_s 4", "set reflex.rbf off", "ok"]
    serial.ask("default all")
    assert robot.script.data("diff") == {}
    serial.send("\r\n".join([*diff, ""]).encode())
    assert [serial.reply()[-1] for _ in diff] == ["ok"] * 3
    assert robot.script.data("diff") == {"gaze.follow_s": 4, "reflex.rbf": False}
    assert "not saved yet: gaze.follow_s, reflex.rbf" in serial.ask("status")
    assert "pan turns the camera left" in serial.ask("calibration")[1]
    assert max(len(line) for name in ("help", "calibration", "timing") for line in serial.ask(name)) < 80


def test_scripts_get_json_and_no_echo(robot):
    assert robot.serial.ask("mode json")[-1] == "ok"
    robot.wait_for(lambda status: status["state"] == "follow")
    for line in (
        "help",
        "status",
        "list gaze",
        "get gaze.mode",
        "calibration",
        "timing",
        "body",
        "record",
        "record clip",
        "save",
    ):
        values, verdict = robot.serial.ask(line)
        assert (bool(json.loads(values)), verdict) == (True, "ok")
    values, verdict = robot.serial.ask("get nothing")
    assert verdict == f"error: {json.loads(values)['error']}"


def test_watch_gives_every_tick_until_the_next_line(robot):
    robot.script.send(b"watch gyro.x command state 500\n")
    rows = [json.loads(robot.script.until("{")[0]) for _ in range(500)]
    robot.script.send(b"get gaze.mode\n")
    assert (robot.script.reply()[-1], robot.script.reply()) == ("ok", ['{"gaze.mode": "follow"}', "ok"])
    assert list(rows[-1]) == ["t", "gyro.x", "command.pan", "command.tilt", "state"]
    assert np.median(np.diff([row["t"] for row in rows])) == pytest.approx(0.002, rel=0.1)
    assert len({row["gyro.x"] for row in rows}) > 100


def test_a_hold_typed_into_a_watch_holds(robot):
    robot.serial.send(b"watch gyro 20\r")
    robot.serial.until("       t")
    robot.serial.send(b"h")
    robot.serial.reply()
    assert robot.serial.ask("old")[-2].startswith("held")


def test_compare_measures_both_and_a_hold_cuts_it_short(robot):
    robot.wait_for(lambda status: "shake_deg" in status)
    shakes = robot.script.data("compare 6")
    assert shakes["stabilised_deg"] < 0.5 * shakes["fixed_deg"]
    robot.serial.send(b"compare 300\r")
    robot.wait_for(lambda status: status["state"] == "fixed")
    assert "another comparison" in robot.script.ask("compare")[-1]
    robot.serial.send(b"hold\r")
    assert ("interrupted" in robot.serial.reply()[-1], robot.serial.reply()[-1]) == (True, "ok")
    assert (robot.script.data("resume")["state"], robot.script.data("diff")) == ("follow", {})
    with socket.socket(socket.AF_UNIX) as leaver:
        leaver.connect(str(robot.folder / "console.sock"))
        leaver.send(b"compare 300\n")
        assert b"comparing" in leaver.recv(100)

    def may_compare(_):
        robot.script.send(b"compare\n\x03")
        return "interrupted" in robot.script.reply()[-1]

    robot.wait_for(may_compare)


@pytest.mark.parametrize(("order", "state"), [("hold", "held"), ("park", "parked"), ("relax", "relaxed")])
def test_it_is_all_there_after_the_battery_is_pulled(idle, order, state):
    idle.start()
    for line in "set gaze.mode lock", "save", "set limits.speed 50", order:
        assert idle.serial.ask(line)[-1] == "ok"
    idle.process.kill()
    idle.process.wait()
    script = idle.start().script
    assert (script.data("diff"), script.data("status")["state"]) == ({"gaze.mode": "lock"}, state)
    script.send(b"watch position 50\n")
    rows = [json.loads(script.until("{")[0]) for _ in range(50)][10:]
    assert len({(row["position.pan"], row["position.tilt"]) for row in rows}) == 1
    script.send(b"\n")
    script.reply()
    assert script.data("resume")["state"] == "lock"
    assert "calibrating" not in idle.stop()


def test_a_disk_that_takes_nothing_is_named_while_stabilising_goes_on(idle, learnt_state):
    idle.start(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0)))
    assert "the settings cannot be saved" in idle.serial.ask("save")[-1]
    status = idle.wait_for(lambda status: "shake_deg" in status and len(status["notices"]) > 1)
    assert (status["state"], "nothing is being recorded" in " ".join(status["notices"])) == ("follow", True)
    assert "notice: what was learnt cannot be saved" in idle.stop()
    assert (idle.folder / "learnt.json").read_text() == learnt_state


def test_the_client_runs_a_command_or_a_file_and_exits_with_its_status(robot):
    assert stat.S_IMODE((robot.folder / "console.sock").stat().st_mode) == 0o600
    done = robot.client("set", "gaze.mode", "lock")
    assert (done.returncode, done.stdout) == (0, "gaze.mode = lock\nok\n")
    done = robot.client("set", "reflex.rest", "-1")
    assert (done.returncode, done.stderr) == (2, "error: reflex.rest cannot be '-1'; it takes 0 to 1 deg\n")
    done = robot.client(input="\ufeff# café\r\n\r\nset limits.speed 90\r\nnonsense\r\nset limits.speed 80")
    assert done.returncode == 2
    assert json.loads(robot.client("--json", "diff").stdout) == {"gaze.mode": "lock", "limits.speed": 90}
    second = [sys.executable, "-m", "controller.ui.cli", "run", "--board", "sim", "--state-dir", robot.folder]
    done = subprocess.run(second, capture_output=True, text=True)
    assert (done.returncode, "another controller" in done.stderr, robot.client("status").returncode) == (2, True, 0)


def test_the_client_attaches_a_terminal(robot):
    master, slave = os.openpty()
    command = [sys.executable, "-m", "controller.ui.cli", "console", "--state-dir", robot.folder]
    with subprocess.Popen(command, stdin=slave, stdout=slave) as client, ExitStack() as stack:
        stack.callback(client.kill)
        terminal = type(robot.serial)(master)
        terminal.until("Type help")
        terminal.send(b"get gaze.m\t\r")
        assert terminal.reply()[-3:] == ["> get gaze.mode ", "gaze.mode = follow", "ok"]
        terminal.send(b"\x04")
        assert client.wait(20) == 0
    os.close(master)
    os.close(slave)


def test_a_person_points_the_camera(robot):
    def gaze(condition):
        return robot.wait_for(lambda status: condition(status["pointing"]))["pointing"]

    gaze(lambda now: now["azimuth"] is not None)
    assert robot.serial.ask("look base 30 -10")[-1] == "ok"
    stamp = gaze(lambda now: now["state"] == "looking" and 25 < now["base_azimuth"] < 35)["stamp"]
    assert robot.script.ask(f"look pixel 20 120 {stamp}")[-1] == "ok"
    gaze(lambda now: now["base_azimuth"] < 10)
    assert robot.script.data("track detections")["state"] == "searching"
    assert robot.script.data("detect -0.1 200 100 40 40") == {"used": True}
    assert robot.script.data("maps")["eye_known_fields"] == 586
    for line, message in {
        "track red": "frames are grey",
        "track pixel 10": "type it as",
        "look pixel 500 10": "not in the 320x240 frame",
        "look up 1 2": "type it as",
        "look base 0 100": "-90 to 90",
        "move 10 0 60": "0.01 to 10 s",
        "compare": "type recentre first",
    }.items():
        assert message in robot.serial.ask(line)[-1]
    assert robot.serial.ask("recentre")[-1] == "ok"
    gaze(lambda now: now["state"] == "idle")
    robot.serial.ask("hold")
    assert "type resume first" in robot.serial.ask("move 10 0")[-1]
