"""A problem set: choose exercises, vet their draws, and write one handout and its key."""
