"""The file behind a lesson's download link."""

import base64
import shutil
from pathlib import Path

from fairlib.files import read_files
from tools.site.exercises import HOW_TO_RUN


def offer(notebook: Path, folder: Path) -> str:
    """Put the notebook in `folder`, zipped if it has files beside it, and return the link."""
    folder.mkdir(parents=True, exist_ok=True)
    if len(read_files(notebook.parent)) == 1:
        download, what = Path(shutil.copy(notebook, folder)), "this notebook"
    else:
        archive = shutil.make_archive(str(folder / notebook.stem), "zip", notebook.parent)
        download, what = Path(archive), "this notebook and its files"
    # course.js loads this when the site is opened from a disk, where browsers ignore `download`.
    content = base64.b64encode(download.read_bytes()).decode()
    script = f'saveDownload("{download.name}", "{content}");\n'
    (folder / f"{download.name}.js").write_text(script, encoding="utf-8")
    link = f'<a class="button" href="{download.name}" download>Download {what}</a>'
    return (
        f":::{{container}} aside download\n{link}\n\nInstall the course first to {HOW_TO_RUN}.\n:::"
    )
