"""The commands that say what the controller is doing, and tell it what to do."""

import asyncio
import math
from collections.abc import Sequence

from controller.calibration import figures
from controller.shake import recent_shake
from controller.status import Keep
from controller.ui.calibration_words import calibration_words
from controller.ui.console.command import COMMANDS, Caller, Reply, columns, command, find_command, number, one_of
from controller.ui.console.looking import pointing_figures, vergence_reply
from controller.ui.console.tuning import change
from rtcore.errors import InputError, suggest

MODES = "terminal", "plain", "json"
TIMING_S = 10


@command("help [COMMAND]", one_of(COMMANDS))
async def help_(_: Caller, name: str = "") -> Reply:
    """List the commands, or explain one."""
    if name:
        found = find_command(name)
        return Reply(f"{found.usage}\n{found.doc}", {found.usage: found.doc})
    docs = {each.usage: each.doc for _, each in sorted(COMMANDS.items())}
    return Reply(columns([(usage, doc.split(". ")[0].rstrip(".")) for usage, doc in docs.items()]), docs)


@command("mode terminal|plain|json", one_of(MODES))
async def mode(caller: Caller, style: str) -> Reply:
    """Choose how this console talks. Only terminal echoes and prompts; json gives each reply as one line of JSON."""
    if style not in MODES:
        hint = (
            f"did you mean set gaze.mode {style}?"
            if style in ("follow", "lock", "fixed")
            else "choose terminal, plain or json"
        )
        raise InputError(f"the console has no mode {style!r}; {hint}")
    caller.mode = style
    return Reply(f"mode {style}", {"mode": style})


@command("status")
async def status(caller: Caller) -> Reply:
    """Say what it is doing, and why."""
    eye, keeper = caller.supervisor.eye, caller.supervisor.keeper
    now, dropped = eye.status, eye.dropped
    unsaved, notices = list(keeper.settings.unsaved(eye.settings)), list(keeper.folder.notices.copy().values())
    lines = [str(now) + " (the base is still, so the servos rest)" * now.resting]
    data = now.figures() | {"dropped": dropped, "unsaved": unsaved, "notices": notices}
    gaze = data["pointing"] = pointing_figures(eye)
    if gaze["state"] != "idle" and gaze["azimuth"] is not None:
        right, up = gaze["base_azimuth"], gaze["base_elevation"]
        lines.append(f"{gaze['state']}, {right:.1f} deg right and {up:.1f} deg up on the base")
    if eye.binocular.is_on:
        vergence = vergence_reply(eye)
        data["vergence"] = vergence.data
        lines += filter(None, [vergence.text])
    if now.state in ("follow", "lock") and (shake := recent_shake(eye.core.history)):
        camera_deg, base_deg = map(math.degrees, shake)
        data |= {"shake_deg": camera_deg, "base_shake_deg": base_deg}
        lines.append(f"shake {camera_deg:.3f} deg, base {base_deg:.3f} deg, by the gyro and the model")
    if any(dropped.values()):
        lines.append("dropped: " + ", ".join(f"{count} {kind}" for kind, count in dropped.items() if count))
    if unsaved:
        lines.append(f"not saved yet: {', '.join(unsaved)}")
    return Reply("\n".join([*lines, *(f"notice: {notice}" for notice in notices)]), data)


@command("calibration")
async def calibration(caller: Caller) -> Reply:
    """Say what has been learnt, and how sure it is."""
    learnt = caller.supervisor.eye.calibration
    return Reply(calibration_words(learnt), figures(learnt))


@command("calibrate")
async def calibrate(caller: Caller) -> Reply:
    """Learn the rig anew, which wiggles the joints. What was saved stays until that succeeds."""
    eye = caller.supervisor.eye
    if eye.kept:
        raise InputError(f"it was told to {eye.kept}, and calibrating moves the joints; type resume first")
    eye.calibrate()
    return Reply("calibrating; status shows how it goes")


@command("forget")
async def forget(caller: Caller) -> Reply:
    """Drop all that has been learnt, from the disk too. Unless it is keeping still, it then calibrates."""
    await caller.supervisor.keeper.forget()
    return Reply("forgotten; it calibrates " + ("after resume" if caller.supervisor.eye.kept else "now"))


async def _keep(caller: Caller, how: Keep | None) -> Reply:
    supervisor = caller.supervisor
    await supervisor.keeper.keep(how)
    await asyncio.sleep(2 / supervisor.control.rate_hz)
    now = supervisor.eye.status
    return Reply(str(now), now.figures())


@command("hold")
async def hold(caller: Caller) -> Reply:
    """Stop the joints where they are. This lasts until resume, through restarts too."""
    return await _keep(caller, "hold")


@command("park")
async def park(caller: Caller) -> Reply:
    """Ease the joints to their park positions. This lasts until resume, through restarts too."""
    return await _keep(caller, "park")


@command("relax")
async def relax(caller: Caller) -> Reply:
    """Turn the servos' torque off. This lasts until resume, through restarts too."""
    return await _keep(caller, "relax")


@command("resume")
async def resume(caller: Caller) -> Reply:
    """End a hold, park or relax. A servo that stalled or overheated gets torque again."""
    caller.supervisor.board.clear_alarms()
    return await _keep(caller, None)


def _joints(caller: Caller, before: Sequence[str]) -> list[str]:
    return [] if before else [joint.name.lower() for joint in caller.supervisor.eye.chain.joints]


@command("jog JOINT DEGREES", _joints)
async def jog(caller: Caller, name: str, degrees: str) -> Reply:
    """Move a joint by so much, and hold. It stops at the joint's limits."""
    eye, names = caller.supervisor.eye, _joints(caller, ())
    if name not in names:
        raise InputError(f"there is no joint {name!r}; {suggest(name, names, 'try ' + ' or '.join(names))}")
    step, index = number(degrees, "a step", -90, 90, "deg"), names.index(name)
    if ailment := next((each for each in caller.supervisor.board.ailments() if each.is_of_a_servo), None):
        raise InputError(str(ailment))
    if eye.kept != "hold":
        await _keep(caller, "hold")
    eye.jog(eye.chain.joints[index].name, math.radians(step))
    target = round(math.degrees(eye.targets[index]), 1) + 0.0
    return Reply(f"{name} goes to {target:g} deg, and holds until resume", {name: target})


@command("timing")
async def timing(caller: Caller) -> Reply:
    """Show how the loop has kept time in the last 10 s."""
    control = caller.supervisor.control
    lately = control.timing(TIMING_S)
    rows = [["us", "median", "99%", "worst"]]
    for name, spread in ("woke late", lately.late), ("tick took", lately.busy):
        rows.append([name, *(f"{1e6 * value:.1f}" for value in spread)])
    counts = f"{lately.beats} ticks, {lately.skipped} skipped, {caller.supervisor.vision.frames} frames"
    data = {"rate_hz": control.rate_hz, "real_time": control.real_time, "frames": caller.supervisor.vision.frames}
    return Reply(f"{caller.supervisor.privileges}\n{counts}\n{columns(rows)}", lately.figures() | data)


@command("record [on|off|frames|clip]", one_of(["on", "off", "frames", "clip"]))
async def record(caller: Caller, what: str = "") -> Reply:
    """Show or change what is recorded. frames adds the pictures; clip keeps the last 30 s in a file of its own."""
    recorder, notices = caller.supervisor.recorder, caller.supervisor.keeper.folder.notices
    if what not in ("", "on", "off", "frames", "clip"):
        raise InputError(f"record takes on, off, frames or clip, not {what!r}")
    if what not in ("", "clip"):
        change(caller, {"record.mode": what})
    await asyncio.shield(asyncio.wrap_future(recorder.collect()))
    if what == "clip":
        kept = await asyncio.shield(asyncio.wrap_future(recorder.clip("asked")))
        return Reply(f"kept in {kept}", {"file": str(kept)})
    style, path = caller.supervisor.eye.get("record.mode"), recorder.path
    if style != "off" and not path and "recorder" in notices:
        raise InputError(notices["recorder"])
    text = f"recording {'with frames ' * (style == 'frames')}to {path}" if path else "not recording"
    return Reply(text, {"mode": style, "file": path and str(path)})
