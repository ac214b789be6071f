import numpy as np

from tools.studies.body_schema.arm import Movement, tip_m, tip_m_s
from tools.studies.body_schema.lwpr import Lwpr, Settings


def test_the_arm_learns_its_body_its_tool_and_to_reach(quick_run):
    tables = quick_run("body-schema")

    def figure(table, row, column):
        return float(tables[table][row][column])

    assert figure("forward", "LWPR, untrained", "test") > 0.9
    assert figure("forward", "LWPR, width 0.3", "test") < 0.005
    assert figure("forward", "network, 6 units", "test") < 0.005

    assert figure("tool", "LWPR", "after 0 s") > 0.5
    assert figure("tool", "LWPR", "after 15 s") < 0.1
    assert figure("tool", "LWPR", "bare arm after 15 s") > 0.3

    assert figure("length", "one sample alone", "steady rms error, mm") > 15
    assert figure("length", "from positions", "steady rms error, mm") < 5

    for way in "random", "goal":
        assert figure("babbling", f"2 joints, {way}", "3000 moves") < 8
        assert figure("babbling", f"2 joints, {way}", "10 moves") > 20
    by_goals, at_random = (figure("babbling", f"20 joints, {way}", "3000 moves") for way in ("goal", "random"))
    assert by_goals < 0.7 * at_random


def test_the_tool_is_at_a_right_angle_and_its_velocity_is_the_rate_of_its_position():
    assert np.allclose(tip_m(np.zeros(2), 0.15j), [0.2, 0.15])
    angles_rad, rates_rad_s = np.random.default_rng(0).normal(size=(2, 20, 2))
    moved_m = tip_m(angles_rad + 1e-7 * rates_rad_s, 0.15j) - tip_m(angles_rad, 0.15j)
    assert np.allclose(tip_m_s(Movement(angles_rad, rates_rad_s), 0.15j), moved_m / 1e-7, atol=1e-5)


def test_lwpr_narrows_its_fields_across_a_ridge_and_gains_by_it():
    points = np.random.default_rng(0).uniform(-1, 1, (4500, 2))
    samples = list(zip(points, np.exp(-30 * points[:, 0] ** 2), strict=True))
    fixed, learning = (Lwpr(2, Settings(width=0.2, retention=0.999, width_rate=rate)) for rate in (0, 250))
    for x, y in samples[500:]:
        fixed.learn(x, y)
        learning.learn(x, y)

    def error(model):
        return np.mean([(model.predict(x) - y) ** 2 for x, y in samples[:500]])

    across, along = learning.fields["M"].mean(axis=0)
    assert across > 1.2 * along
    assert error(learning) < 0.5 * error(fixed)
