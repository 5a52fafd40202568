"""`discover` finds the columns that matter, and few others."""

import numpy as np
import pandas as pd
import pytest
from scipy.linalg import toeplitz

import fscore
from fscore.errors import InputError
from tests.patients import followed, patients, stays

TRUE = {"age", "lactate", "ward"}
OUTCOMES = {
    "classes": lambda: (patients(600, noise=30), {"target": "died"}),
    "survival": lambda: (
        followed(600, competing=0.3),
        {"target": "status", "time": "days", "positive_label": 1, "competing": 2},
    ),
    "costs": lambda: (stays(900).drop(columns="score"), {"target": "cost"}),
}


def discover(frame, fdr=0.1, **fields):
    fields = {"target": "y", "outer_folds": 0, **fields}
    return fscore.select(frame, algorithm={"name": "discover", "fdr": fdr}, **fields)


def chained(rng, rows, columns, correlation=0.8):
    mixing = np.linalg.cholesky(toeplitz(correlation ** np.arange(columns))).T
    return pd.DataFrame(rng.standard_normal((rows, columns)) @ mixing).add_prefix("x")


def noise(rng, frame):
    return rng.standard_normal(len(frame))


def shares(make, true, trials, **fields):
    """The mean shares of false findings and of true columns found."""
    panels = [{*discover(make(np.random.default_rng(n)), **fields).features} for n in range(trials)]
    false = [len(panel - true) / max(len(panel), 1) for panel in panels]
    return np.mean(false), np.mean([len(panel & true) / max(len(true), 1) for panel in panels])


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_the_panel_is_the_columns_whose_q_value_is_within_the_rate(outcome):
    frame, question = OUTCOMES[outcome]()
    result = discover(frame, **question)
    assert set(result.features) == TRUE
    assert set(result.q_values) == set(result.candidates)
    assert {name for name, q in result.q_values.items() if q <= 0.1} == TRUE
    assert [*result.q_values.values()] == sorted(result.q_values.values())
    assert all(0 < q <= 1 for q in result.q_values.values())
    assert all(result.discovery.probabilities[name] > 0.9 for name in TRUE)


def test_a_higher_rate_keeps_the_q_values_and_finds_more():
    rng = np.random.default_rng(0)
    x = chained(rng, 300, 30, 0)
    frame = x.assign(y=x @ np.linspace(0, 0.25, 30) + noise(rng, x))
    strict, loose = discover(frame, 0.02), discover(frame, 0.3)
    assert strict.q_values == loose.q_values
    assert set(strict.features) < set(loose.features)


def test_the_findings_do_not_depend_on_the_classifier_or_the_unit_of_the_outcome():
    frame = stays(1500).drop(columns="score")
    first = discover(frame, target="cost")
    assert discover(frame, target="cost", classifier="linear").q_values == first.q_values
    assert (
        discover(frame.assign(cost=np.log1p(frame.cost)), target="cost").features == first.features
    )


def test_one_class_among_several_may_have_a_marker_of_its_own():
    rng = np.random.default_rng(0)
    x = chained(rng, 500, 40, 0.5)
    utilities = np.column_stack([1.5 * x.x3, x.x20**2 - 1, 0 * x.x0, 0 * x.x0])
    classes = np.array([*"abcd"])[(utilities + rng.gumbel(size=(500, 4))).argmax(axis=1)]
    assert discover(x.assign(y=classes)).features == ["x3", "x20"]


@pytest.mark.slow
def test_curved_effects_are_found_among_correlated_neighbours():
    def make(rng):
        x = chained(rng, 300, 200)
        effects = 0.4 * x.x10**2 + np.sin(2 * x.x60) + (x.x110 > 0) + 0.5 * x.x160
        return x.assign(y=effects + noise(rng, x))

    false, found = shares(make, {"x10", "x60", "x110", "x160"}, 12)
    assert false <= 0.1
    assert found >= 0.9


@pytest.mark.slow
def test_the_neighbour_of_a_column_with_gaps_is_no_finding():
    def make(rng):
        x = chained(rng, 2000, 12)
        return x.mask(rng.random(x.shape) < 0.25).assign(y=x.x3 + x.x8**2 + noise(rng, x))

    assert shares(make, {"x3", "x8"}, 4) == (0, 1)


@pytest.mark.slow
@pytest.mark.parametrize("outcome", ["rare", "long tail"])
def test_rare_flags_do_not_explain_a_few_extreme_patients(outcome):
    def make(rng):
        x = pd.DataFrame(rng.random((600, 100)) < 0.01).add_prefix("x").astype(int)
        return x.assign(
            y=rng.random(600) < 0.03 if outcome == "rare" else np.exp(3 * noise(rng, x))
        )

    assert shares(make, set(), 10, group=False)[0] <= 0.1


@pytest.mark.slow
@pytest.mark.parametrize("visits_differ", [0, 0.6])
def test_a_patient_with_many_rows_counts_as_one(visits_differ):
    def make(rng):
        patient = np.repeat(np.arange(80), rng.integers(2, 12, 80))
        x = chained(rng, 80, 60, 0).iloc[patient].reset_index(drop=True)
        level = x.x0 + rng.standard_normal(80)[patient]
        x["today"] = noise(rng, x)
        return x.assign(y=level + visits_differ * (x.today + noise(rng, x)), patient=patient)

    true = {"x0", "today"} if visits_differ else {"x0"}
    false, found = shares(make, true, 8, group="patient")
    assert false <= 0.1
    assert found == 1


def test_a_column_that_only_marks_the_site_is_no_finding():
    rng = np.random.default_rng(0)
    x, site = chained(rng, 400, 10, 0), rng.integers(2, size=400)
    frame = x.assign(x1=x.x1 + 3 * site, y=x.x0 + 2 * site + noise(rng, x), hospital=site)
    assert discover(frame, exclude="hospital").features == ["x0", "x1"]
    assert discover(frame, site="hospital").features == ["x0"]


@pytest.mark.slow
@pytest.mark.parametrize("levels", [12, 80])
def test_a_property_of_a_categorys_levels_is_no_finding(levels):
    def make(rng):
        x, level = chained(rng, 2000, 4, 0), rng.integers(levels, size=2000)
        beds, offset, effect = rng.standard_normal((3, levels))[:, level]
        x = x.assign(ward=np.char.add("w", level.astype(str)), beds=beds, x1=x.x1 + 2 * offset)
        return x.assign(y=x.x0 + effect + 2 * noise(rng, x) > 0)

    false, found = shares(make, {"x0", "ward"}, 6, group=False)
    assert false <= 0.1
    assert found >= 0.75


@pytest.mark.slow
def test_series_that_drift_side_by_side_are_no_finding():
    def make(rng):
        walks = rng.standard_normal((80, 20, 12)).cumsum(axis=1).reshape(-1, 12)
        x = pd.DataFrame(walks[:, 1:]).add_prefix("x").assign(patient=np.arange(1600) // 20)
        return x.assign(y=x.x0 + walks[:, 0])

    false, found = shares(make, {"x0"}, 6, group="patient")
    assert false <= 0.1
    assert found == 1


@pytest.mark.slow
def test_patients_count_once_even_if_the_group_is_their_hospital():
    def make(rng):
        x = chained(rng, 300, 20, 0)
        x = x.assign(y=x.x0 + noise(rng, x) > 0, hospital=np.arange(300) % 6, patient_id=range(300))
        return pd.concat([x] * 5).assign(pulse=rng.standard_normal(1500))

    false, found = shares(make, {"x0"}, 4, group="hospital")
    assert false <= 0.1
    assert found == 1


def test_the_year_of_entry_is_no_finding_when_times_are_whole_years():
    rng = np.random.default_rng(0)
    x = chained(rng, 2000, 4, 0).assign(entry=rng.integers(5, size=2000))
    event, end = rng.exponential(3 * np.exp(-0.6 * x.x0)), 5 - x.entry - rng.random(2000)
    frame = x.assign(years=np.ceil(np.minimum(event, end)), y=event <= end)
    assert discover(frame, time="years").features == ["x0"]


def test_what_decides_only_censoring_or_a_competing_event_is_no_finding():
    rng = np.random.default_rng(0)
    x = chained(rng, 1500, 8, 0)
    times = rng.exponential(np.exp(x[["x0", "x1", "x2"]]))
    frame = x.assign(days=times.min(axis=1), y=times.argmin(axis=1))
    assert discover(frame, time="days", positive_label=1, competing=2).features == ["x1"]


@pytest.mark.parametrize(("rows", "columns"), [(300, 20), (5000, 6), (5000, 100)])
def test_copies_are_one_finding_and_a_cluster(rows, columns):
    rng = np.random.default_rng(0)
    x = chained(rng, rows, columns, 0)
    effects = x.x0 + np.sin(3 * x.x0) + x.x0.abs() + x.x5
    result = discover(x.assign(pounds=2.2 * x.x0, y=effects + noise(rng, x)))
    [cluster] = result.discovery.clusters
    assert (cluster.columns, result.features) == (["x0", "pounds"], ["x0", "x5"])
    [note] = [note for note in result.notes if note.code == "indistinguishable_columns"]
    assert note.columns == cluster.columns


def test_two_near_copies_are_both_found_if_their_difference_matters():
    rng = np.random.default_rng(0)
    x = chained(rng, 500, 10, 0)
    change = 0.12 * noise(rng, x)
    result = discover(x.assign(later=x.x0 + change, y=x.x0 + 6 * change + noise(rng, x)))
    assert (result.features, result.discovery.clusters) == (["x0", "later"], [])


def test_a_category_and_its_code_are_one_finding():
    rng = np.random.default_rng(0)
    x, level = chained(rng, 3000, 4, 0), rng.integers(8, size=3000)
    names = {"ward": np.array([*"abcdefgh"])[level], "unit": np.array([*"stuvwxyz"])[level]}
    result = discover(x.assign(**names, y=0.3 * level + noise(rng, x)))
    assert len(result.features) == 1
    assert [set(cluster.columns) for cluster in result.discovery.clusters] == [set(names)]


def test_a_flag_for_one_level_does_not_replace_its_category():
    rng = np.random.default_rng(0)
    x, level = chained(rng, 1500, 4, 0), rng.integers(3, size=1500)
    x = x.assign(icu=level == 0, ward=np.array(["icu", "medical", "surgical"])[level])
    assert "ward" in discover(x.assign(y=np.array([2, 0, 0.6])[level] + noise(rng, x))).features


def test_rivals_that_the_data_cannot_tell_apart_are_named_but_not_found():
    rng = np.random.default_rng(0)
    x = chained(rng, 100, 20, 0)
    # The rows come in threes that differ only by which rival has which value.
    values = x.x0.to_numpy()[:, None] + 0.2 * rng.standard_normal((100, 3))
    rivals = [pd.DataFrame(np.roll(values, turn, axis=1), columns=[*"abc"]) for turn in range(3)]
    y = np.tile(0.25 * x.x0 + noise(rng, x) / 1.5, 3)
    frame = pd.concat([chained(rng, 300, 20, 0), pd.concat(rivals, ignore_index=True)], axis=1)
    result = discover(frame.assign(y=y), group=False)
    [cluster] = result.discovery.clusters
    assert (set(cluster.columns), result.features) == ({*"abc"}, [])
    assert cluster.probability >= 0.9


@pytest.mark.slow
@pytest.mark.parametrize("outcome", OUTCOMES)
def test_an_empty_panel_is_validated_stored_and_scored(outcome, tmp_path):
    frame, question = OUTCOMES[outcome]()
    frame = frame[:200].drop(columns=[*TRUE])
    model = fscore.fit(frame, algorithm="discover", outer_folds=2, repeats=1, **question)
    assert model.features == model.result.features == []
    assert {"no_findings", "chance_level"} <= {note.code for note in model.result.notes}

    model.save(tmp_path / "model.json")
    loaded = fscore.load_model(tmp_path / "model.json")
    said = loaded.predict(frame)["prediction" if outcome == "costs" else "risk"]
    assert said.nunique() == 1
    if outcome != "survival":
        assert said[0] == pytest.approx(frame[question["target"]].mean())
    assert loaded.score([{}]).rows[0].contributions == {}
    assert fscore.evaluate(loaded, frame).rows.evaluated == 200


@pytest.mark.slow
def test_an_empty_panel_gets_no_credit_for_what_the_folds_found():
    rng = np.random.default_rng(0)
    x = chained(rng, 200, 3, 0)
    half = x.assign(y=2 * x.x0 + noise(rng, x) > 0, hospital=0)
    frame = pd.concat([half, half.assign(y=~half.y, hospital=1)])  # The effects cancel.
    assert discover(half, exclude="hospital").features == ["x0"]
    model = fscore.fit(frame, target="y", algorithm="discover", site="hospital", group=False)
    assert model.features == []
    assert model.result.validation.metrics["roc_auc"] == model.file.validation.score == 0.5


def test_the_selector_of_an_empty_panel_predicts_the_prevalence():
    frame = patients(100)
    x = frame.filter(like="noise")
    with pytest.warns(UserWarning, match="no_findings|few"):
        selector = fscore.FeatureSelector("discover").fit(x, frame.died)
    assert selector.transform(x).shape == (100, 0)
    assert selector.predict_proba(x)[:, 1] == pytest.approx(frame.died.mean())


@pytest.mark.slow
def test_a_study_compares_it_even_when_it_finds_nothing():
    tables = {"signal": patients(400), "noise": patients(100).drop(columns=[*TRUE])}
    study = fscore.study(tables, ["discover", "auto"], target="died", runs=2, baselines=[])
    sizes = {
        each.dataset: each.size.mean for each in study.summaries if each.algorithm == "discover"
    }
    assert sizes == {"signal": 3, "noise": 0}


@pytest.mark.parametrize(
    "limit",
    [
        {"require": "age"},
        {"min_features": 2},
        {"max_features": 2},
        {"max_cost": 1, "costs": {"age": 2}},
        {"screen": 3},
    ],
)
def test_a_limit_that_would_void_the_guarantee_is_refused(limit):
    with pytest.raises(InputError, match=f"{next(iter(limit))}: .*guarantee"):
        discover(patients(50), target="died", **limit)


@pytest.mark.parametrize("rows", [4, 5, 12])
def test_a_tiny_table_has_no_findings(rows):
    frame = patients(rows).assign(died=np.arange(rows) % 2)
    assert discover(frame, target="died").features == []
