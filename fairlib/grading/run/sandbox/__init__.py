"""Run students' code where it can neither see nor harm anything.

`bubblewrap` and `session` run in the grader. `forkserver` and `kernel` run inside bubblewrap.
"""
