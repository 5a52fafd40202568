"""The page asks for `discover`, and shows its evidence."""

from playwright.sync_api import expect

from tests.front.samples import SCRIPT
from tests.page.analyst import csv
from tests.patients import patients


def test_the_evidence_and_the_clusters_are_shown(analyst, api):
    frame = patients(500)
    analyst.upload("genes.csv", csv(frame.assign(**{SCRIPT: frame.lactate * 9})))
    analyst.choose("Outcome", "died")
    analyst.unfold("Algorithm, model and folds")
    analyst.choose("Algorithm", "discover")
    analyst.field("False discovery rate").fill("0.05")
    analyst.field("Outer folds").fill("0")
    result = api.result(analyst.start())
    assert result["discovery"]["fdr"] == 0.05

    card = analyst.card("The evidence for each column")
    age = card.get_by_role("row").filter(has_text="age")
    expect(age).to_contain_text(f"{result['q_values']['age']:.3f}")
    expect(card.get_by_role("row").filter(has_text="yes")).to_have_count(3)
    assert sorted(card.locator(".chips li").all_inner_texts()) == [SCRIPT, "lactate"]


def test_an_empty_panel_is_shown_kept_and_scored(analyst, api):
    frame = patients(100).filter(regex="noise|died")
    job = api.submit(
        api.upload(csv(frame)), {"algorithm": "discover", "outer_folds": 2, "repeats": 1}
    )
    assert api.result(job)["features"] == []
    analyst.open(job)
    expect(analyst.main).to_contain_text("Everyone gets the same prediction")
    assert b"No single column has enough evidence" in analyst.download("Save the report")

    analyst.press("Keep the model")
    analyst.press("Keep it")
    analyst.press("Score")
    expect(analyst.card("Risk that died is 1")).to_contain_text(f"{frame.died.mean():.1%}")
