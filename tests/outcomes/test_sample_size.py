"""Riley's sample sizes equal the examples in the manual of his group's package, pmsampsize."""

import pytest

from fscore.outcomes import sample_size


def test_the_published_example_for_classes():
    needed = sample_size.for_classes(24, prevalence=0.174, r_squared=0.288)
    assert needed.criteria == {"shrinkage": 623, "optimism": 662, "mean": 221}


def test_the_published_example_for_times():
    needed = sample_size.for_times(30, rate=0.065, follow_up=2.07, horizon=2, r_squared=0.051)
    assert (needed.criteria["shrinkage"], needed.criteria["optimism"]) == (5143, 1039)
    assert needed.criteria["mean"] < 5143


def test_the_published_example_for_amounts():
    needed = sample_size.for_amounts(25, variation=0.6 / 1.9, r_squared=0.2)
    assert needed.criteria.items() >= {"shrinkage": 918, "optimism": 401, "spread": 259}.items()


def test_an_auc_gives_the_r_squared_that_the_package_finds_by_simulation():
    assert sample_size.r_squared_of_auc(0.89, 0.174) == pytest.approx(0.2902, abs=0.002)


@pytest.mark.parametrize("score", [0.51, 0.75, 1])
@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_any_score_and_share_of_events_have_an_answer(score, share):
    answers = [
        sample_size.for_classes(1, share, sample_size.r_squared_of_auc(score, share)),
        sample_size.for_times(9, share, 1, 900, sample_size.r_squared_of_concordance(score, share)),
        sample_size.for_amounts(7000, None, score),
    ]
    assert all(max(needed.criteria.values()) >= 1 > needed.r_squared > 0 for needed in answers)
