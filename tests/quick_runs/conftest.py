import csv
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.fixture
def quick_run(tmp_path):
    """Runs a study as a user would. Gives each of its tables by its file's stem, as rows by their first column."""

    def run(name):
        command = [sys.executable, "-m", "tools.studies", name, "--quick", "--out", tmp_path]
        subprocess.run(command, cwd=Path(__file__).parents[2], check=True)
        assert list(tmp_path.glob("*.png"))
        texts = {path.stem: path.read_text(encoding="utf-8").splitlines() for path in tmp_path.glob("*.csv")}
        return {stem: {next(iter(row.values())): row for row in csv.DictReader(text)} for stem, text in texts.items()}

    return run
