"""Write the course's web pages to site/."""

import argparse
import shutil
import sys

from tools.project import Project
from tools.site import build

parser = argparse.ArgumentParser(prog="python -m tools.site", description=__doc__)
parser.add_argument("--repository", metavar="URL", help="the project's address on GitHub")
repository = parser.parse_args().repository
if repository and not repository.startswith("https://"):
    parser.error(f"the repository's address must start with https://, and {repository!r} does not")

project = Project.here()
out = project.root / "site"
shutil.rmtree(out, ignore_errors=True)
try:
    status = build(project, out, repository and repository.rstrip("/"))
except ValueError as error:
    sys.exit(str(error))
print("Sphinx found the faults above." if status else f"Open {out / 'index.html'}")
sys.exit(status)
