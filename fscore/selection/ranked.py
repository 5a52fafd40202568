"""The `filter` method."""

from collections.abc import Iterator

from fscore.result import UsedClassifier
from fscore.scoring.classifiers import Logistic
from fscore.selection.method import Step, Task
from fscore.selection.rankings import descending, f_scores, nested_panels, panel_sizes

AUTO_SEARCH_ROWS = 20_000
MAX_SIZE = 100


def filter_search(task: Task, classifier: UsedClassifier) -> Iterator[Step]:
    design, constraints = task.design, task.constraints
    sizes = panel_sizes(constraints, MAX_SIZE)
    panels = nested_panels(descending(f_scores(design)), sizes, constraints)
    objective = task.objective(classifier)
    fitness = objective(panels).fitness
    yield Step(fitness, objective.best, classifier, objective.by_size)


def auto_search(task: Task, classifier: UsedClassifier | None) -> Iterator[Step]:
    return filter_search(task, classifier or Logistic())
