"""One entry of a study: an algorithm with its parameters, its classifier and its label."""

from collections.abc import Sequence
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, ConfigDict, Field, TypeAdapter, model_validator

from fscore.optimizers.base import Swarm
from fscore.optimizers.random import Random
from fscore.outcomes.metric import Task
from fscore.schema import Record
from fscore.spec import (
    Algorithm,
    AutoClassifier,
    ClassifierField,
    Name,
    Screen,
    check_pairing,
    default_classifier,
)
from fscore.studies.protocols import Protocol

ALL_FEATURES = "all_features"

_ALGORITHMS: TypeAdapter[Algorithm] = TypeAdapter(Algorithm)


class Contender(Record):
    """An algorithm to compare. Any other field is one of that algorithm's parameters."""

    model_config = ConfigDict(extra="allow")

    name: str = Field(max_length=50)
    """An algorithm, or `all_features` for no selection."""
    classifier: ClassifierField | None = None
    """The default is the study's."""
    screen: Screen = None
    """As in a job. The default is the study's."""
    label: Name | None = None
    """Its name in the results. The default tells it from the other entries."""

    @property
    def parameters(self) -> dict[str, Any]:
        return self.model_extra or {}

    @property
    def algorithm(self) -> Algorithm:
        if self.name == ALL_FEATURES:
            return Random(keep=1)
        return _ALGORITHMS.validate_python({"name": self.name, **self.parameters})

    @property
    def iterates(self) -> bool:
        return isinstance(self.algorithm, Swarm) and self.name != ALL_FEATURES

    @property
    def budgeted(self) -> bool:
        """Whether a study's budget of masks applies to it."""
        return self.name == "auto" or (self.iterates and "iterations" not in self.parameters)

    @model_validator(mode="after")
    def _runs(self) -> Self:
        if self.name == ALL_FEATURES and (self.parameters or self.screen):
            raise ValueError(f"{ALL_FEATURES} takes no parameters")
        check_pairing(self.algorithm, self.classifier)
        return self

    def filled(
        self, protocol: Protocol, classifier: ClassifierField | None, budget: int | None, task: Task
    ) -> Self:
        """With every parameter stated, except the iterations that a budget will decide."""
        parameters: dict[str, Any] = {}
        if self.name != ALL_FEATURES:
            parameters = self.algorithm.model_dump()
            parameters |= protocol.parameters(self.algorithm)
            parameters |= self.algorithm.model_dump(exclude_unset=True)
        if budget and self.budgeted:
            parameters.pop("iterations", None)
        if classifier is None or isinstance(classifier, AutoClassifier):
            classifier = default_classifier(self.name, task == "survival")
        return self.model_copy(update=parameters | {"classifier": self.classifier or classifier})


def _by_name(given: Any) -> Any:
    return {"name": given} if isinstance(given, str) else given


Contenders = list[
    Annotated[Contender, BeforeValidator(_by_name, json_schema_input_type=Contender | str)]
]


def labelled(contenders: Sequence[Contender]) -> list[Contender]:
    """Label each by its name, and whatever tells it from the others."""
    classifiers = {_describe(each.classifier) for each in contenders} - {"auto"}

    def settings(contender: Contender) -> dict[str, Any]:
        return contender.parameters | ({"screen": contender.screen} if contender.screen else {})

    def label(contender: Contender) -> str:
        namesakes = [settings(each) for each in contenders if each.name == contender.name]
        words = [
            f"{key}={value}"
            for key, value in settings(contender).items()
            if any(other.get(key) != value for other in namesakes)
        ]
        classifier = _describe(contender.classifier)
        ambiguous = len(classifiers) > 1 or (contender.name == "auto" and len(namesakes) > 1)
        if ambiguous and classifier != "auto":
            words += ["+", classifier]
        return " ".join([contender.name, *words])

    return [each.model_copy(update={"label": each.label or label(each)}) for each in contenders]


def _describe(classifier: ClassifierField | None) -> str:
    changed = classifier.model_dump(exclude_defaults=True) if classifier else {}
    return " ".join(
        [classifier.name if classifier else "", *(f"{k}={v}" for k, v in changed.items())]
    )
