from contextlib import ExitStack

from tests.support.running import Robot


def test_the_console_starts_learning_vergence_from_the_simulated_second_camera(tmp_path):
    with ExitStack() as stack:
        robot = Robot(tmp_path, stack)
        stack.callback(robot.unplug)
        assert "vergence" not in robot.start("sim-stereo").script.data("status")
        assert robot.script.data("verge auto") == {"vergence.auto": True}
        robot.wait_for(lambda status: status["vergence"]["state"] == "learning" and status["vergence"]["progress"] > 0)
        robot.stop()
