import os
import subprocess
import sys
from pathlib import Path


def test_a_fit_succeeds_if_standard_output_is_not_utf8(tmp_path):
    source = Path(__file__).parent / "cases" / "russian-word-forms.csv"
    command = [sys.executable, "-m", "dskclust", "fit", source, "-o", tmp_path / "out"]
    printed = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert rb"\u04" in printed
