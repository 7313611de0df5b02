from tools.project import Project
from tools.teaching import guide_pages

for path, text in guide_pages(Project.here()).items():
    path.write_text(text, encoding="utf-8", newline="\n")
