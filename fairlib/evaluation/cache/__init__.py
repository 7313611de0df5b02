"""Keep finished tasks in a folder, under a fingerprint of everything that could change them.

`cache` runs the tasks, and `entries` reads and writes their files. `fingerprint` digests any
value, with `code` for functions and classes, and `libraries` to tell whose those are.
"""
