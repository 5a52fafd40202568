"""Keys, tables and lists; and the page by keyboard and on a phone."""

from uuid import uuid4

import pytest
from playwright.sync_api import expect

from fscore_store.resources import keys
from tests.page.analyst import FILTER, csv, leaking
from tests.patients import patients
from tests.service.calls import Calls, one_of_each, study_of, workbook
from tests.service.fixtures import on_cluster


def test_a_refused_key_loses_nothing_and_signing_out_leaves_nothing(visitor, service):
    page, project = visitor.page, uuid4().hex
    (id, key), (_, spare) = service.new_key(project), service.new_key(project)
    visitor.sign_in(key[:-1])
    expect(page.get_by_role("alert")).to_contain_text("unknown or revoked")
    expect(visitor.field("API key")).to_have_value(key[:-1])
    visitor.sign_in(f" {key} ")
    expect(page.get_by_role("banner")).to_contain_text(project)
    visitor.upload("ward.csv", csv(patients(20)))
    visitor.choose("Outcome", "died")

    keys.revoke(service.db, id)
    visitor.press("Find a panel")
    autofill = """(box, key) => {
        box.value = key;
        box.dispatchEvent(new Event("input"));
        box.form.requestSubmit();
    }"""
    visitor.field("API key").evaluate(autofill, spare)
    expect(visitor.field("Outcome")).to_have_value("died")
    visitor.press("Sign out")
    expect(visitor.field("API key")).to_have_value("")
    assert page.evaluate("sessionStorage.length + localStorage.length") == 0
    assert "died" not in page.content()


def test_only_the_pages_own_files_are_served_and_may_run(api):
    assert "script-src 'self';" in api.get("/").headers["Content-Security-Policy"]
    for path in ("%2e%2e/__init__.py", "%2e%2e%2findex.html", "vendor/README.md", "vendor"):
        assert api.get(f"/assets/{path}").status_code == 404


def test_a_read_only_key_is_offered_only_what_it_may_do_and_a_phone_fits_it_all(visitor, service):
    page, project = visitor.page, uuid4().hex
    with Calls(service.url, service.new_key(project)[1]) as owner:
        ids = one_of_each(owner)
    screens = {
        "": ("read-only", set()),
        f"datasets/{ids['datasets']}": ("noise0", {"Previous", "Next"}),
        f"jobs/{ids['jobs']}": ("All figures", {"Compare", "Open the report", "Save the report"}),
        f"jobs/{ids['jobs']}/compare/{ids['jobs']}": ("In both", set()),
        f"models/{ids['models']}": ("Score a patient", {"Score", "Clear"}),
        f"studies/{ids['studies']}": ("Stability", {"Open the report", "Save the report"}),
    }
    page.set_viewport_size({"width": 360, "height": 700})
    for read_only in (True, False):
        visitor.sign_in(service.new_key(project, read_only)[1])
        for path, (text, buttons) in screens.items():
            visitor.open(path)
            expect(visitor.main).to_contain_text(text if path or read_only else "Choose a table")
            assert page.evaluate("document.documentElement.scrollWidth") == 360, path
            offered = visitor.main.locator("button, .button, [type=file]").all_inner_texts()
            if read_only:
                assert {each for each in offered if not each.endswith(")")} == buttons
        visitor.press("Lists")
        expect(page.get_by_role("link", name="New study")).to_have_count(int(not read_only))
        page.locator("nav .entry:visible").click()
        expect(visitor.title).to_be_visible()
        visitor.press("Sign out")


def test_a_sheet_is_chosen_from_a_list_and_another_takes_the_question_along(analyst):
    analyst.upload("book.xlsx", workbook(first=patients(30), second=patients(40, seed=1)))
    expect(analyst.field("Sheet")).to_be_focused()
    analyst.choose("Sheet", "first")
    analyst.press("Send book.xlsx again")
    expect(analyst.main).to_contain_text("Read as XLSX, sheet “first”")
    analyst.choose("Use of smoker", "excluded")
    analyst.press("Read again")
    analyst.choose("Sheet", "second")
    analyst.press("Read the file")
    expect(analyst.main).to_contain_text("40 rows")
    expect(analyst.field("Use of smoker")).to_have_value("excluded")


def test_a_table_is_read_again_with_another_delimiter(analyst, api):
    table = api.upload(b"a;b|c\n1;2|3\n4;5|6\n7;8|9\n", delimiter=";")
    analyst.open(f"/datasets/{table}")
    expect(analyst.main).to_contain_text("split at each semicolon")
    analyst.press("Read again")
    analyst.choose("Delimiter", "|")
    analyst.press("Read the file")
    expect(analyst.rows("Columns")).to_have_text(["a;b", "c"])


@on_cluster
def test_deleting_a_table_names_what_goes_with_it(analyst, api):
    table, other = api.upload(), api.upload(csv(patients(80)), "other.csv")
    api.submit(table, FILTER | {"name": "goes too"})
    api.submit(other, FILTER | {"name": "stays"})
    api.start("/studies", study_of(table))
    analyst.open(f"/datasets/{table}/jobs")
    expect(analyst.main.locator(".entry .title")).to_have_text(["goes too"])
    analyst.press("Delete")
    expect(analyst.dialog.locator("li")).to_contain_text(["1 jobgoes too", "1 studyStudy of de"])
    analyst.press("Delete the table")
    expect(analyst.page.locator("nav .title:visible")).to_have_text(["other.csv"])
    analyst.press("Jobs")
    analyst.field("Search jobs").fill("STAYS other")
    expect(analyst.page.locator("nav .entry:visible")).to_contain_text(["other.csv"])


def test_a_list_keeps_its_place_and_opens_an_item_at_the_top(analyst, api):
    page, table = analyst.page, api.upload()
    for number in range(35):
        api.post(f"{api.submit(table, FILTER | {'name': f'job {number}.'})}/cancel")
    analyst.open(f"/datasets/{table}")
    analyst.field("Subgroups").scroll_into_view_if_needed()
    analyst.press("Jobs")
    analyst.press("Show older")
    oldest = page.get_by_role("link", name="job 0.")
    oldest.click()
    expect(analyst.title).to_have_text("job 0.")
    expect(analyst.title).to_be_in_viewport()
    analyst.follow("patients.csv")
    analyst.press("Jobs")
    expect(oldest).to_be_in_viewport()
    analyst.field("Search jobs").fill("JOB 17.")
    expect(page.locator("nav .title:visible")).to_have_text(["job 17."])


def test_the_loop_by_keyboard_alone(visitor, api, tmp_path):
    page, keyboard = visitor.page, visitor.page.keyboard

    def reach(target, key="Tab"):
        target.wait_for(state="attached")
        for _ in range(60):
            if target.evaluate("target => target === document.activeElement"):
                return
            keyboard.press(key)
        pytest.fail(f"{key} does not reach {target}")

    (file := tmp_path / "ward.csv").write_bytes(csv(leaking()))
    page.on("filechooser", lambda chooser: chooser.set_files(file))
    expect(visitor.field("API key")).to_be_focused()
    keyboard.type(f"{api.key}\n")
    reach(page.get_by_label("Choose a table"))
    keyboard.press("Space")
    reach(visitor.field("Outcome"))
    keyboard.type("died")
    reach(visitor.field("Exclude"))
    keyboard.type("noise*\n")
    reach(visitor.button("Find a panel"))
    keyboard.press("Enter")
    reach(visitor.button("Exclude los_days and run again"))
    keyboard.press("Enter")
    expect(visitor.card("The question")).to_contain_text("noise*, los_days")
    reach(visitor.button("Compare"))
    keyboard.press("Enter")
    keyboard.press("Escape")
    expect(visitor.button("Compare")).to_be_focused()

    entries = page.locator("nav .entry:visible")
    reach(entries.first, "Shift+Tab")
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(visitor.main).to_contain_text("Exclude los_days and run again")
    expect(visitor.title).to_be_focused()
