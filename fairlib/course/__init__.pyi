from .explorers import explore
from .figures import show
from .lesson import open_lesson
from .progress import show_progress

__all__ = ["explore", "open_lesson", "show", "show_progress"]
