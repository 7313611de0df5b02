"""Remakes the table of language models' answers that lesson 15 reads."""
