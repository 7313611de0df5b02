"""The learner's side of the course: what a lesson notebook imports."""

import lazy_loader

# The names are listed in __init__.pyi. A kernel and the grader import parts of this package, and
# should not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
