"""The explorer in a headless Chromium, on 10,000 synthetic pairs."""

import shutil
from dataclasses import replace

import numpy as np
import pytest
from builders import outcomes, write_image
from playwright.sync_api import sync_playwright

from gte.report.explorer import page_data, write_page
from gte.scoring.study import Study
from gte.tagging.tag_sets import TagSets
from gte.tagging.tags import Tags

MARKUP = '</script><!--<img src=x onerror="window.ran=1"><b>bold</b> &amp; /*data*/'
COUNT = 10_000
NUMBERS = np.arange(COUNT)
GOLD = NUMBERS % 3
OWN, FOILED, BLIND = np.random.default_rng(0).integers(3, size=(3, COUNT))


def answers(predicted, shown):
    found = outcomes(GOLD, predicted, images=NUMBERS % 2)
    hypotheses = [MARKUP, *(f"Dog number{n} runs." for n in NUMBERS[1:])]
    pairs = found.pairs.assign(
        hypothesis=hypotheses, premise_tokens="A <b> .", hypothesis_tokens="It is", shown=shown
    )
    return replace(found, pairs=pairs, probabilities=0.1 + 0.7 * np.eye(3)[predicted][None])


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    if not (browser := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no chromium is on the PATH (Debian: apt install chromium)")
    own, foiled, blind = (answers(predicted, "1") for predicted in (OWN, FOILED, BLIND))
    visual, ids = {"test": own, "test_foil": foiled}, own.pairs["pair_id"]
    tags = TagSets(Tags("synthetic", {pair: ["<i>tag"] for pair in ids[:7]}), None, None)
    found = {"v_bimpm": visual, "vqa": visual, "esim": {"test": blind}}
    study = Study(
        MARKUP,
        "Synthetic.",
        [],
        {},
        {"test": own.pairs, "hard": own.pairs[:30]},
        found,
        {"v_bimpm": "esim"},
        tags,
    )
    attention = {
        "esim": {"words": dict.fromkeys(ids, bytes([255, 0, 0, 0, 51, 204]))},
        "v_bimpm": {"image": dict.fromkeys(ids, bytes([0, 255, 0, 0]))},
        "vqa": {"image": dict.fromkeys(ids, bytes([255]))},
    }
    folder = tmp_path_factory.mktemp("my explorer")
    for number in range(2):
        write_image(folder / "images" / f"{number}.jpg", number)
    write_page(
        page_data(study, ["0", "1"], attention, np.full((2, 1, 4), [0.2, 0.4, 0.6, 1]), ["vqa"]),
        folder / "index.html",
    )
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=browser).new_page(offline=True)
        page.seen = []
        page.on("pageerror", page.seen.append)
        page.on(
            "request",
            lambda request: (
                request.url.startswith(folder.as_uri()) or page.seen.append(request.url)
            ),
        )
        yield page, (folder / "index.html").as_uri()


@pytest.fixture
def page(opened):
    page, address = opened
    page.goto(address)
    yield page
    assert page.seen == []  # no error, and no request beyond its folder


def matches(page):
    return int(page.inner_text("#count").split()[2].replace(",", ""))


def test_markup_in_a_sentence_is_shown_as_text(page):
    assert page.locator(".hypothesis").first.inner_text() == MARKUP
    assert MARKUP in page.inner_text("h1")
    assert (page.locator("b, main i").count(), page.evaluate("window.ran")) == (0, None)


def test_it_draws_one_page_of_the_pairs_at_a_time(page):
    page.click("#next")
    assert (page.locator("article").count(), page.inner_text("#count")) == (
        20,
        "21–40 of 10,000 pairs",
    )
    assert page.locator(".pair").first.inner_text() == "p20 (hard)"


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({"effect": "helped"}, (OWN == GOLD) & (BLIND != GOLD)),
        ({"effect": "hurt", "label": "neutral"}, (OWN != GOLD) & (BLIND == GOLD) & (GOLD == 2)),
        ({"effect": "flipped", "split": "hard"}, (OWN != FOILED)[:30]),
        ({"tag": "<i>tag"}, NUMBERS < 7),
    ],
)
def test_filters_keep_the_right_pairs(page, choices, expected):
    for name, value in choices.items():
        page.select_option(f"#{name}", value)
    assert matches(page) == expected.sum()


def test_search_takes_words_in_any_order_and_case(page):
    page.fill("#search", "NUMBER999 dog")
    assert matches(page) == 11


def test_a_card_shows_pictures_probabilities_alignment_and_attention(page):
    card = page.locator("article").first
    page.wait_for_function("document.images[0].naturalWidth && document.images[1].naturalWidth")
    assert [image.get_attribute("src") for image in card.locator("img").all()] == [
        "images/0.jpg",
        "images/1.jpg",
    ]
    assert card.locator(".bar").first.get_attribute("title").split(", ")[OWN[0]].endswith(" 80%")
    assert card.locator(".alignment td").last.get_attribute("title") == "is → .: 80%"
    assert "left: 50%; top: 0%; width: 50%" in card.locator(".cell").get_attribute("style")
    page.select_option("#model", "vqa")
    assert "left: 20%; top: 40%; width: 40%; height: 60%" in card.locator(".box").get_attribute(
        "style"
    )
