"""What an editor shows of the public names."""

import doctest

import pytest

import fscore
from fscore.fields import JobFields


def test_the_keywords_of_select_are_the_fields_of_a_spec_and_of_read_options():
    assert set(JobFields.__annotations__) == {
        *fscore.Spec.model_fields,
        *fscore.ReadOptions.model_fields,
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::fscore.SelectionWarning", "ignore::fscore.ScoringWarning")
@pytest.mark.parametrize("name", ["select", "fit", "evaluate", "study", "FeatureSelector", "Model"])
def test_the_examples_in_docstrings_run(name):
    runner = doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(getattr(fscore, name)):
        runner.run(example)
    assert runner.tries
    assert not runner.failures
