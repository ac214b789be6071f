"""The page in a browser, on one real controller."""

import json
import re
import shutil
import signal
from contextlib import ExitStack, contextmanager
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from controller.parameters import PARAMETERS
from tests.support.running import PATIENCE_S, Robot
from tests.support.tools import need
from tests.support.web import opened, wait_until

MARKUP = "<img src=x><b>bold</b>"
expect.set_options(timeout=1000 * PATIENCE_S)


@pytest.fixture(scope="module")
def robot(tmp_path_factory, learnt_state):
    with ExitStack() as stack:
        robot = Robot(tmp_path_factory.mktemp("robot"), stack)
        (robot.folder / "learnt.json").write_text(learnt_state)
        robot.start(words=["--web", "127.0.0.2:0"])
        robot.url = robot.process.stdout.readline().split("the live page is at ")[1].strip()
        yield robot
        robot.stop()
        robot.unplug()
    token = robot.url.split("=")[1].encode()
    holders = [file.name for file in robot.folder.rglob("*") if file.is_file() and token in file.read_bytes()]
    assert holders == ["web-token"]


@pytest.fixture(scope="module")
def page(robot):
    need("chromium", "chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
        page, errors, requests = browser.new_page(viewport={"width": 360, "height": 640}), [], []
        page.set_default_timeout(1000 * PATIENCE_S)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request))
        page.goto(robot.url)
        yield page
        assert not errors
        assert {urlsplit(request.url).netloc for request in requests} == {urlsplit(robot.url).netloc}
        assert not any("token" in request.headers.get("referer", "") for request in requests)
        browser.close()


def test_it_shows_every_parameter_and_fits_a_phone(page):
    expect(page.locator(".parameter label")).to_have_text([parameter.name for parameter in PARAMETERS])
    expect(page.locator("#gyro span")).to_have_text("3 of 3 axes")
    expect(page.locator("#motion .legend")).to_contain_text(re.compile(r"x -?\d"))
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def _click(page, kind, across, down):
    canvas = page.locator(f"#{kind} canvas")
    box = canvas.bounding_box()
    with page.expect_response(lambda response: "pixel" in (response.request.post_data or "")) as answer:
        canvas.click(position={"x": across * box["width"], "y": down * box["height"]})
    return answer.value.ok and [float(word) for word in answer.value.request.post_data.split()[2:]]


def test_a_click_looks_at_that_pixel_through_the_turn_and_the_warp(robot, page):
    robot.script.data("set picture.turn 90")
    robot.script.data("set picture.kept 0.5")
    for kind in "raw", "steady":
        expect(page.locator(f"#{kind} canvas")).to_have_attribute("width", "240")

    def look():
        """It is declined or ended by a fault, which a busy machine can cause."""
        pixel, pointing = _click(page, "raw", 0.5, 0.25), robot.script.data("status")["pointing"]
        return pixel and pointing["state"] != "idle" and (*pixel, pointing["stamp"])

    x, y, stamp, newest_stamp = wait_until(look)
    assert (x, y) == pytest.approx((79.5, 119.5), abs=2)
    assert 0 <= newest_stamp - stamp < PATIENCE_S
    # The steady picture may be anywhere within the raw one, and is half as wide.
    wait_until(lambda: (pixel := _click(page, "steady", 0.5, 0.1)) and 56 < pixel[0] < 136)
    for line in "default all", "recentre":
        robot.script.ask(line)


def test_a_parameter_is_edited_refused_and_saved(robot, page):
    row = page.locator(".parameter", has=page.get_by_label("look.speed"))
    field = row.locator("input")
    field.fill("123")
    field.press("Enter")
    expect(page.locator("#unsaved")).to_contain_text("not saved")
    wait_until(lambda: robot.script.data("get look.speed") == {"look.speed": 123})
    field.fill(MARKUP[:5])
    field.press("Enter")
    expect(row.locator(".error")).to_contain_text("look.speed cannot be '<img'; it takes 10 to 1000")
    expect(field).to_have_value("123")
    page.get_by_role("button", name="Save").click()
    robot.wait_for(lambda status: not status["unsaved"])
    robot.script.data("set look.speed 77")
    expect(field).to_have_value("77")


def test_hold_and_resume(robot, page):
    page.get_by_role("button", name="Hold").click()
    expect(page.locator("#state")).to_have_text("held")
    page.get_by_role("button", name="Resume").click()
    robot.wait_for(lambda status: status["state"] != "held")


@contextmanager
def _told(robot, page, status, **others):
    """The page is given the robot's state with these changes."""
    with opened(robot.url, f"/state?{urlsplit(robot.url).query}") as response:
        state = json.load(response) | others
    state["status"] |= status
    page.route("**/state", lambda route: route.fulfill(json=state))
    try:
        yield
    finally:
        page.unroute_all(behavior="wait")


@contextmanager
def _cut_off(page):
    page.route("**/state", lambda route: route.abort())
    try:
        expect(page.locator("#lost")).to_be_visible()
        yield
    finally:
        page.unroute_all(behavior="wait")
    expect(page.locator("#lost")).to_be_hidden()


def test_the_video_stays_under_the_finger_whatever_is_said_above_it(robot, page):
    tops = set()
    for reason in "short", " ".join(["long"] * 60):
        with _told(robot, page, {"reason": reason}):
            expect(page.locator("#reason")).to_have_text(reason)
            tops.add(page.evaluate("document.querySelector('#raw').offsetTop"))
    with _cut_off(page):
        assert tops == {page.evaluate("document.querySelector('#raw').offsetTop")}


def test_typing_outlasts_a_lost_connection_and_is_not_acted_on(robot, page):
    field = page.get_by_label("look.speed")
    field.fill("45")
    with _cut_off(page):
        pass
    expect(field).to_have_value("45")
    assert robot.script.data("get look.speed") != {"look.speed": 45}
    expect(field).to_be_focused()


def test_what_a_device_says_stays_text(robot, page):
    with _told(robot, page, {"fault": "GYRO_STALE", "reason": MARKUP, "notices": [MARKUP]}, board=MARKUP):
        expect(page.locator("#notices li").nth(1)).to_have_text(MARKUP)
        expect(page.locator("#reason")).to_have_text(MARKUP)
        expect(page.locator("#reason")).to_have_css("color", "rgb(198, 47, 47)")
        assert page.locator("img, b").count() == 0


def test_labels_are_drawn_where_they_lie_in_the_turned_picture(robot, page):
    blueness = """([x, y]) => {
        const { data } = document.querySelector("#raw canvas").getContext("2d").getImageData(x, y, 1, 1);
        return data[2] - data[0];
    }"""
    robot.script.data("set picture.turn 180")
    with _told(robot, page, {}, outlines={"body": [[[0, 0], [99, 0], [99, 59], [0, 59]]], "mover": []}):
        expect(page.locator("#raw .key")).to_be_visible()
        wait_until(lambda: page.evaluate(blueness, [300, 220]) - page.evaluate(blueness, [20, 20]) > 25)
    expect(page.locator("#raw .key")).to_be_hidden()
    robot.script.data("default picture.turn")


def test_a_command_that_would_go_on_is_refused(robot):
    with opened(robot.url, f"/command?{urlsplit(robot.url).query}", "watch gyro") as response:
        assert (response.status, b"for the console alone" in response.read()) == (400, True)


def test_stale_video_and_a_lost_connection_are_marked_until_they_are_back(robot, page):
    warning, lost = page.locator("#steady .warning"), page.locator("#lost")
    expect(warning).to_be_hidden()
    robot.process.send_signal(signal.SIGSTOP)
    try:
        expect(warning).to_be_visible()
        expect(warning).to_contain_text("Stale")
        expect(lost).to_contain_text("Connection lost")
    finally:
        robot.process.send_signal(signal.SIGCONT)
    expect(warning).to_be_hidden()
    expect(lost).to_be_hidden()
