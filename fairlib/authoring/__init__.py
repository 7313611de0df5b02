"""From a master to what a learner gets: labels, learner's copies, handouts, private courses."""
