"""The manual at /help."""

import pytest
from lxml import html

from quayline.help.manual import Page
from quayline.help.rendering import render
from tests.support import calls
from tests.support.shared import ROOT

DOCS = ROOT / "docs"


@pytest.fixture(scope="module")
def browser(engine):
    with calls.client(base_url=engine.url) as client:
        yield client


def opened(browser, address, status=200, **query):
    response = browser.get(address, params=query)
    assert response.status_code == status, address
    assert "default-src 'none'" in response.headers["content-security-policy"]
    return html.fromstring(response.text)


def test_the_navigation_leads_to_every_page_and_no_page_loads_anything_from_outside(browser):
    addresses = opened(browser, "/help/limits").xpath("//nav[@id='all-pages']//details/a/@href")
    names = {str(each.relative_to(DOCS).with_suffix("")) for each in DOCS.rglob("*.md")}
    assert {each.removeprefix("/help/") for each in addresses} == names - {"index"}
    for address in addresses:
        page = opened(browser, address)
        source = (DOCS / f"{address.removeprefix('/help/')}.md").read_text()
        assert source.replace("`", "").startswith(f"# {page.find('.//h1').text_content()}\n")
        assert page.xpath("//a[@aria-current]/@href") == [address]
        loaded = set(page.xpath("//@src | //link/@href | //script"))
        assert loaded == {"/help/logo.svg", "/help/style.css"}
        inside = [each for each in page.xpath("//main//a/@href") if not each.startswith("http")]
        assert {each.partition("#")[0] for each in inside} <= {*addresses, "/help", ""}
    assert "prefers-color-scheme: dark" in browser.get("/help/style.css").text


def test_the_front_page_is_the_contents(browser):
    title = opened(browser, "/help").find(".//h1").text
    assert (DOCS / "index.md").read_text().startswith(f"# {title}\n")


def test_a_page_also_answers_under_its_file_name(browser):
    assert opened(browser, "/help/mcp/audit.md").find(".//h1").text == "The audit log"


@pytest.mark.parametrize("path", ["nothing", "%2e%2e/README.md", "layout.html", "mcp", "%00"])
def test_nothing_but_the_manual_is_served(browser, path):
    assert opened(browser, f"/help/{path}", 404).find(".//h1").text == "No such page"


def test_a_search_lists_pages_and_marks_the_words(browser):
    page = opened(browser, "/help", q="AUDIT log")
    assert page.xpath("//article/a/@href")[0] == "/help/mcp/audit"
    assert {each.lower() for each in page.xpath("//mark/text()")} == {"audit", "log"}


def test_a_query_stays_text(browser):
    query = '"><img src=x>('
    page = opened(browser, "/help", q=query)
    assert (page.xpath("//input/@value"), page.xpath("//img/@src")) == ([query], ["/help/logo.svg"])
    assert "200 characters" in opened(browser, "/help", 400, q="a" * 201).text_content()


def test_raw_html_is_shown_as_text_and_comments_and_images_are_left_out():
    markdown = (
        "# T\n\n<script>alert(1)</script>\n\nA <b onclick=x>b</b> ![i](https://a.example/i.png) "
        "[j](javascript:alert(1))\n\n<!-- for editors -->\n"
    )
    shown = html.fromstring(render(Page("t.md", markdown)).html)
    assert shown.xpath("//script | //b | //img | //comment()") == []
    assert shown.xpath("//a/@href") == ["https://a.example/i.png"]
    assert "<script>alert(1)</script>" in shown.text_content()
    assert "for editors" not in shown.text_content()


def test_links_and_anchors_are_those_that_github_would_give():
    markdown = (
        "# T\n## `qie.getNode(path)`, in short\n## Same\n## Same\n"
        "[a](../limits.md#x) [b](audit.md) [c](#same) [d](../../LICENSE)"
    )
    shown = html.fromstring(render(Page("mcp/t.md", markdown)).html)
    assert shown.xpath("//h2/@id") == ["qiegetnodepath-in-short", "same", "same-1"]
    assert shown.xpath("//a/@href") == ["/help/limits#x", "/help/mcp/audit", "#same"]
