"""The instructor's side: handouts, grading and export, with nbgrader as the engine."""
