"""The command line's commands. Each imports what it needs when it runs, so that `--help` answers at once."""

import os
import signal
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from controller.ui.signals import STOP_SIGNALS, on_stop

# Without Rich's markup, help loads faster and brackets in a user's text stay brackets.
app = typer.Typer(add_completion=False, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False)

Baud = Annotated[int, typer.Option(metavar="N", min=300, help="The serial console's speed.")]
BoardName = Annotated[
    str, typer.Option("--board", metavar="NAME_OR_FILE", help="A profile's file, a kit, or sim, sim-head and the like.")
]
Robot = Annotated[
    str | None, typer.Option(metavar="NAME", help="What a YARP robot's ports start with, such as icubSim.")
]
Scene = Annotated[Path | None, typer.Option(metavar="PHOTO", help="A panorama for the simulated camera to look at.")]
Motion = Annotated[
    str | None,
    typer.Option(metavar="CSV|NAME", help="The simulated drive: a gyro log, wheeled, legged, straight, sway or still."),
]
StateDir = Annotated[
    Path | None, typer.Option(metavar="DIR", help="Where settings, learnt state and recordings are kept.")
]
ConsolePort = Annotated[str | None, typer.Option(metavar="PORT", help="A serial port to serve the console on.")]
Log = Annotated[Path, typer.Argument(metavar="LOG", help="An MCAP file from a state folder's recordings or faults.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="Change a parameter; may be repeated.")
]
WantsJson = Annotated[bool, typer.Option("--json", help="Print JSON in place of words.")]


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import distributions

        print("steadygaze", next((each.version for each in distributions(name="steadygaze")), "(not installed)"))
        raise typer.Exit


@app.callback()
def program(
    context: typer.Context,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """A camera stabiliser that calibrates itself."""
    if context.invoked_subcommand == "run":
        # Nothing has started yet, and an exception raised inside an import can be swallowed or misreported.
        on_stop(lambda: os._exit(0))
    elif context.invoked_subcommand in ("init", "doctor", "clip"):
        # These turn servos on or leave a draft, so a dropped ssh link must end them as Ctrl-C does.
        on_stop(partial(signal.default_int_handler, signal.SIGINT, None))
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)


@app.command()
def run(
    board: BoardName,
    robot: Robot = None,
    duration: Annotated[float | None, typer.Option(metavar="S", help="Stop after this many seconds.")] = None,
    rate: Annotated[
        float | None,
        typer.Option(metavar="HZ", help="Control ticks a second, from 100 to 1000."),
    ] = None,
    scene: Scene = None,
    motion: Motion = None,
    settings: Settings = None,
    state_dir: StateDir = None,
    console: ConsolePort = None,
    baud: Baud = 115200,
    yarp: Annotated[str | None, typer.Option(metavar="PREFIX", help="Open YARP ports under this name.")] = None,
    web: Annotated[
        str | None,
        typer.Option(metavar="[HOST:]PORT", help="Serve the live page and MJPEG video, on loopback by default."),
    ] = None,
) -> None:
    """Calibrate and stabilise in real time, until stopped."""
    from boards.catalogue import find_board
    from controller.ui.run import Options, run_board

    options = Options(duration, state_dir, console, baud, settings or [], yarp, web)
    run_board(find_board(board, rate, scene, motion, robot), options)


@app.command(context_settings={"ignore_unknown_options": True})
def console(
    command: Annotated[list[str] | None, typer.Argument(metavar="[COMMAND]", help="Run this alone, and exit.")] = None,
    state_dir: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The controller's, if it was given one or several run.")
    ] = None,
    port: Annotated[str | None, typer.Option("--port", metavar="PORT", help="A serial port to the robot.")] = None,
    baud: Baud = 115200,
    wants_json: WantsJson = False,
) -> None:
    """Attach to a running controller."""
    from controller.ui.console.client import run_client

    run_client(command or [], state_dir, port, baud, wants_json)


@app.command()
def init(
    i2c: Annotated[list[str] | None, typer.Option("--i2c", metavar="BUS", help="An I2C bus, such as 1.")] = None,
    serial: Annotated[list[str] | None, typer.Option(metavar="PORT", help="The port of servos or a bridge.")] = None,
    camera: Annotated[list[str] | None, typer.Option(metavar="PORT", help="/dev/video0, pi or jetson.")] = None,
    board: Annotated[
        str | None, typer.Option(metavar="NAME_OR_FILE", help="Start from this kit or profile, in place of looking.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="The profile to write; rig.toml by default.")] = None,
    servos: Annotated[
        str | None,
        typer.Option(metavar="N,N", help="The camera's channels or ids, from the base outwards."),
    ] = None,
) -> None:
    """Find a rig's devices and write its profile. Nothing moves until you agree."""
    from controller.ui.init import run_init

    run_init({"i2c": i2c or [], "serial": serial or [], "camera": camera or []}, board, out, servos)


@app.command()
def doctor(
    board: BoardName,
    robot: Robot = None,
    wiggle: Annotated[
        bool, typer.Option("--wiggle", help="Move each joint by 4 degrees, to see the picture move.")
    ] = False,
    console: ConsolePort = None,
) -> None:
    """Check a rig and its computer, and give the fix for each fault."""
    from controller.ui.doctor import run_doctor

    run_doctor(board, robot, wiggle, console)


@app.command()
def service(
    board: Annotated[str | None, typer.Option(metavar="NAME_OR_FILE", help="The rig to run at boot.")] = None,
    user: Annotated[str | None, typer.Option(metavar="NAME", help="The account to run as; yours by default.")] = None,
    state_dir: StateDir = None,
    root: Annotated[Path | None, typer.Option(metavar="DIR", help="Only write the files, below this folder.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Stop the service and uninstall it.")] = False,
) -> None:
    """Install the systemd unit and udev rules that start a rig at boot."""
    from controller.ui.service import install_service, remove_service

    if remove == bool(board) or (remove and root):
        raise typer.BadParameter("give either --board, or --remove alone")
    install_service(board, user, state_dir, root) if board else remove_service()


@app.command()
def cut(board: BoardName, robot: Robot = None, state_dir: StateDir = None) -> None:
    """Turn a rig's servos off, when no controller is running."""
    from controller.ui.service import cut_servos

    cut_servos(board, robot, state_dir)


@app.command()
def replay(log: Log, settings: Settings = None) -> None:
    """Rerun a recording through the control tick, as it was or with another tuning."""
    from controller.ui.replay import run_replay

    run_replay(log, settings or [])


@app.command()
def report(
    log: Log,
    out: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A .png, .pdf or .svg; by default a .png named as the log, here."),
    ] = None,
) -> None:
    """Plot a recording on one page."""
    from controller.ui.report import run_report

    run_report(log, out)


@app.command()
def clip(
    video: Annotated[Path, typer.Argument(metavar="VIDEO_OR_FOLDER", help="A video, or a folder of its frames.")],
    gyro_log: Annotated[Path, typer.Argument(metavar="GYRO_CSV", help="The gyro's times and rates, on any clock.")],
    frame_times: Annotated[
        Path | None, typer.Option(metavar="CSV", help="The time of each frame; a folder needs them.")
    ] = None,
    wants_json: WantsJson = False,
    out: Annotated[
        Path | None, typer.Option(metavar="VIDEO", help="Write it steadied, to a new .mp4, .webm, .avi or .mkv.")
    ] = None,
) -> None:
    """Find the time offset, focal length and gyro mounting from a recorded clip, and steady it."""
    from controller.ui.clip import run_clip

    run_clip(video, gyro_log, frame_times, wants_json, out)


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="Where to write the results.")] = Path("demo-output"),
    scene: Scene = None,
    motion: Motion = "wheeled",
    servo: Annotated[str, typer.Option(metavar="NAME", help="The servos: hobby, bus, sts3215 or direct.")] = "bus",
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Draws another rig, landscape and drive.")] = 0,
) -> None:
    """Calibrate and stabilise a simulated rig, and write a video and plots of it."""
    from controller.ui.demo import Lengths, demo_rig, run_demo

    run_demo(out, demo_rig(scene, motion or "wheeled", servo, seed), Lengths())


@app.command()
def firmware(
    port: Annotated[
        str | None, typer.Option("--port", metavar="PORT", help="The Arduino's serial port; without it, only build.")
    ] = None,
    model: Annotated[
        str, typer.Option(metavar="NAME", help="uno, nano, or nano-old for a Nano with the old bootloader.")
    ] = "uno",
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Where to keep the built .hex file.")] = None,
) -> None:
    """Build the bridge's firmware, and flash it to an Arduino Uno or Nano."""
    from controller.ui.firmware import run_firmware

    run_firmware(port, model, out)
