"""The learner's side of the course: what a lesson notebook imports."""

from fairlib.course.explorers import explore
from fairlib.course.figures import show
from fairlib.course.lesson import open_lesson
from fairlib.course.progress import show_progress

__all__ = ["explore", "open_lesson", "show", "show_progress"]
