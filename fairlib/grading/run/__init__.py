"""From a notebook to marks: rebuild it, run it in the sandbox, judge the values outside."""
