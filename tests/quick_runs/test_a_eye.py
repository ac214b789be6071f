def test_a_eye_learns_to_see_and_to_steady_and_the_product_does_better(quick_run):
    tables = quick_run("a-eye")

    right_percent = {name: float(row["chess moves"]) for name, row in tables["velocity-map"].items()}
    assert right_percent["untrained"] < 25
    assert right_percent["learnt"] > 50
    assert right_percent["hand-wired"] > 85

    untrained_percent, *_, trained_percent = (float(row["far scene"]) for row in tables["transfer"].values())
    assert trained_percent < 0.5 * untrained_percent

    shake_deg, drift_deg = (
        {name: float(row[f"{what}, far scene"]) for name, row in tables["ladder"].items()}
        for what in ("shake", "drift")
    )
    assert shake_deg["A-eye"] < 0.75 * shake_deg["Untrained"]
    assert shake_deg["+ reflex.predict"] < 0.8 * shake_deg["Stabilizer, bare"]
    assert shake_deg["+ reflex.backlash"] < 0.5 * shake_deg["+ reflex.predict"]
    assert drift_deg["+ reflex.rbf"] < 0.5 * drift_deg["A-eye"]
