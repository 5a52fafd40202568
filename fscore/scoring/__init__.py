"""From masks to fitness: classifiers, metrics and the objective."""
