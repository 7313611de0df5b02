"""From a platform's download to students and their notebooks."""
