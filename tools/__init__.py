"""The maintainer's commands. They run from a checkout and are not part of the wheel."""
