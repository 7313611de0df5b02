"""The library and the checks run as on Colab: with no JupyterLab, nbgrader or widgets installed."""

import importlib.metadata
import re
import subprocess
import venv

from packaging.requirements import Requirement

from tools.project import Project

ROOT = Project.here().root
ON_COLAB = ["ipython", "matplotlib", "pandas", "tqdm"]
SESSION = """
import importlib.util, json, sys
from IPython.core.interactiveshell import InteractiveShell

for absent in ("jupyterlab", "nbgrader", "ipywidgets", "nbformat"):
    assert not importlib.util.find_spec(absent), absent
shell = InteractiveShell.instance()
for cell in json.load(open(sys.argv[1], encoding="utf-8"))["cells"]:
    if cell["cell_type"] == "code":
        shell.run_cell("".join(cell["source"])).raise_error()
shell.run_cell('''
accuracy = lambda truth, predicted: (truth == predicted).mean()
lesson.check("warm_up_accuracy"); lesson.solution("warm_up_accuracy")

import fairlib as fl
from fairlib.simulation import NearestMean, TwoClasses
data = TwoClasses(signal=(0.3, 2)).sample(200)
models = {"weak": NearestMean([0]), "strong": NearestMean([1])}
table = fl.compare(fl.evaluate(models, data.X, data.y))
table.plot()
print(table["strong", "weak"].verdict)
''').raise_error()
"""


def first_cell_installs():
    """The packages that the documented first cell asks for."""
    page = (ROOT / "docs" / "learners.md").read_text(encoding="utf-8")
    (line,) = re.findall(r"%pip install --quiet (?!--no-deps)(.*)", page)
    return [word.strip('"') for word in line.split()]


def with_dependencies(wanted):
    found, wanted = {}, list(map(Requirement, wanted))
    while wanted:
        need = wanted.pop()
        if need.name not in found and (not need.marker or need.marker.evaluate({"extra": ""})):
            found[need.name] = importlib.metadata.distribution(need.name)
            wanted += map(Requirement, found[need.name].requires or [])
    return found.values()


def test_a_lesson_its_check_and_the_library_run(tmp_path):
    venv.create(tmp_path / "venv", symlinks=True)
    (packages,) = tmp_path.glob("venv/lib/python*/site-packages")
    for distribution in with_dependencies(ON_COLAB + first_cell_installs()):
        for top in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (packages / top).exists():
                (packages / top).symlink_to(distribution.locate_file(top))
    (packages / "course.pth").write_text(str(ROOT))
    lesson = Project.here().copy("00_start_here")
    command = [tmp_path / "venv" / "bin" / "python", "-I", "-c", SESSION, lesson]
    done = subprocess.run(command, capture_output=True, text=True, cwd=tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr
    for shown in ("Not tried yet", "✓ Right.", "Worked solution.", "better"):
        assert shown in done.stdout
