"""From what each model did on the test rows to the standard error of a score or a gap."""
