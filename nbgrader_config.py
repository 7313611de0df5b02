"""Makes nbgrader's own commands, run from this folder, work on the course."""

from fairlib.grading.extension import configure

c = configure(get_config())  # noqa: F821
c.CourseDirectory.source_directory = "solutions"
c.CourseDirectory.release_directory = "notebooks"
