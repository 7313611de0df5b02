import shutil
import sys

from tools.project import Project
from tools.site import build

project = Project.here()
out = project.root / "site"
shutil.rmtree(out, ignore_errors=True)
status = build(project, out)
print("Sphinx found the faults above." if status else f"Open {out / 'index.html'}")
sys.exit(status)
