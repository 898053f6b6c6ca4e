"""The view and the task that docs/architecture.md adds work, with no edit to any other file."""

import os
import re
import shutil
import subprocess
import sys

from gssl.store.paths import APP

TRY_THEM = """
import gssl
from gssl import views
from tests.pages import texts, visit

def test_them(figures):
    result = gssl.train("dgi", "karate", task="degrees", epochs=2)
    assert set(result.scores) == set(result.baselines["raw"]) == {"r2", "validation"}
    assert "degrees" in result.run.label and "--task degrees" in result.as_dict()["command"]
    assert "Test R² is" in texts(visit("train", graph="karate", run=result.run_id))
    assert "norms" in views.pages()
    assert "The mean norm is" in texts(visit("norms", graph="karate", run=result.run_id))
"""


def test_the_guides_view_and_task_are_found_and_work(tmp_path):
    for folder in ("gssl", "pages", "assets", "tests"):
        shutil.copytree(APP / folder, tmp_path / folder)
    shutil.copy(APP / "app.py", tmp_path)
    (tmp_path / "tests/test_them.py").write_text(TRY_THEM, "utf-8")
    guide = (APP / "docs/architecture.md").read_text("utf-8")
    for path, code in re.findall(r"```py\n# (\S+)\n(.*?)```", guide, re.S):
        assert not (tmp_path / path).exists()
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(code, "utf-8")
    command = [sys.executable, "-m", "pytest", "-q", "tests/test_them.py"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": ""}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[-3000:]
