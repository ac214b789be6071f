def test_vergence_and_pursuit_are_learnt_from_random_weights(quick_run):
    tables = quick_run("efficient-coding")
    for task, bar in ("vergence", 1), ("pursuit", 10):
        before, after = (float(tables[task][row]["Median"]) for row in ("Random weights", "Learnt policy"))
        assert after < bar < before / 3
