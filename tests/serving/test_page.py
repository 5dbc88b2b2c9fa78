from playwright.sync_api import expect
from samples import MARKUP


def test_typing_shows_paths_and_markup_stays_text(page, serving):
    with serving("s3cret") as (_, address):
        page.goto(address)
        page.keyboard.type(f"hacksaw {MARKUP}")
        page.get_by_label("Token").fill("s3cret")
        expect(page.locator("#predicted li")).to_contain_text(f"Tools › {MARKUP}")
        expect(page.locator("#predicted li b")).to_contain_text("%")
        expect(page.locator("#alternatives li")).to_have_count(4)
        assert page.locator("img").count() == 0 and page.title() == "Branchwise"
        page.get_by_label("Text").fill("")
        expect(page.locator("li")).to_have_count(0)
