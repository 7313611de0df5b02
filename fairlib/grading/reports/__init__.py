"""From marks to grades.csv, feedback pages, the class page and the platform's sheet."""
