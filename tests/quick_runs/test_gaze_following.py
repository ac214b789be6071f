def mean(cell):
    return float(cell.split("±")[0])


def test_infants_learn_to_follow_gaze_only_from_a_caregiver_who_looks_at_toys(quick_run):
    tables = quick_run("gaze-following")
    trials, units = tables["trials-even"], tables["mirror"]

    # An infant that ignores the caregiver picks the wrong side half the time.
    for name in ("30°", "60°", "90° first"):
        assert float(trials[name]["Accuracy"]) > 75
        assert float(trials[name]["Hits"]) > float(trials[name]["Control's hits"]) + 15
    assert float(trials["90° second"]["Accuracy"]) > 70
    assert float(trials["90° second"]["Hits"]) > float(trials["90° second"]["Control's hits"]) + 25
    assert trials["120°"]["Reliable from, s"] == trials["150°"]["Reliable from, s"] == "never"

    assert mean(units["Grown"]["Aimed in view"]) > 70
    assert mean(units["Control"]["Aimed in view"]) < 25
    assert mean(units["Newborn"]["Aimed in view"]) == 0
