"""What a file keeps of the result of `evaluate`, and what it must leave out."""
