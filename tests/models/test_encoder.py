"""The encoder, on values small enough to work out by hand."""

import numpy as np
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fscore.cohort.encoding import MAX_LEVELS, MIN_GAPS, Encoder
from fscore.tables.lookup import UNSEEN


def learn(column, categorical=False, **options):
    return Encoder.learn(np.array(column, float)[:, None], np.array([categorical]), **options)


def encode(encoder, *cells):
    return encoder.transform(np.array(cells, float)[:, None])


def test_numbers_are_imputed_and_scaled_as_scikit_learn_does():
    values = np.random.default_rng(0).uniform(size=(60, 3)) * [1, 100, 1e-3]
    values[:5, 1] = np.nan
    encoder, x = Encoder.learn(values, np.zeros(3, bool))
    oracle = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    np.testing.assert_allclose(x, oracle.fit_transform(values), atol=1e-12)
    np.testing.assert_array_equal(encoder.transform(values), x)


def test_a_value_beyond_training_counts_as_the_nearest_end():
    encoder, x = learn(range(20))
    np.testing.assert_array_equal(encode(encoder, -50, 1e9), x[[0, -1]])


def test_a_mistyped_training_value_is_pulled_in():
    column = np.r_[np.arange(99), 1e4]
    assert learn(column)[0].high == column.mean() + 4 * column.std()


def test_many_gaps_get_a_column_of_their_own():
    few, many = (learn([*range(30), *[np.nan] * gaps])[1] for gaps in (MIN_GAPS - 1, MIN_GAPS))
    assert (few.shape[1], many.shape[1]) == (1, 2)
    np.testing.assert_allclose(many[[0, -1], 1], [-0.25, 0.75])


def test_levels_get_centred_indicators_and_an_unseen_one_gets_none():
    encoder, x = learn([2, 2, 2, 0, 0, 1], categorical=True)
    shares = np.array([3, 2, 1]) / 6
    np.testing.assert_allclose(x[[0, 3, 5]], np.eye(3) - shares)
    np.testing.assert_allclose(encode(encoder, UNSEEN), [-shares])
    np.testing.assert_array_equal(encoder.typical_row, x[0])


def test_two_levels_are_one_standardised_column():
    np.testing.assert_allclose(learn([0, 1, 0, 1], categorical=True)[1].ravel(), [-1, 1, -1, 1])


def test_the_width_of_a_category_is_bounded():
    assert learn(np.arange(300) % 100, categorical=True)[0].width == MAX_LEVELS
    assert learn(np.arange(300) % 100, categorical=True, brief=np.array([True]))[0].width == 1


def test_a_constant_or_empty_column_is_all_zeros():
    for column in ([7] * 5, [np.nan] * 5):
        assert not encode(learn(column)[0], 3, np.nan).any()
