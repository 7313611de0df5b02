"""Grade a class: `intake`, then `run`, then `reports`, with nbgrader's gradebook as the store."""
