import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[3]
RUN = """
import doctest, sys
failed, tried = doctest.testfile("docs/notebook.md", module_relative=False, optionflags=doctest.NORMALIZE_WHITESPACE)
assert tried and not failed
assert "django" not in sys.modules
"""


def test_the_examples_run_as_printed_without_django():
    result = subprocess.run([sys.executable, "-c", RUN], cwd=ROOT, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
