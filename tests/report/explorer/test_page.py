"""The explorer in a headless Chromium, on synthetic pairs."""

import re
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from builders import outcomes, write_image, write_store
from playwright.sync_api import expect, sync_playwright

from gte.audit.result import Audit
from gte.audit.study import Study
from gte.cli.main import main
from gte.core.paths import Paths
from gte.core.schema import LABELS
from gte.core.stored.image_list import Picture, write_pictures
from gte.core.stored.records import ATTENTION
from gte.report.explorer.page import Model, Page, write_page
from gte.report.explorer.study import write_explorer
from gte.scoring.outcomes import Outcomes
from gte.scoring.tagging.tag_sets import TagSets
from gte.scoring.tagging.tags import Tags

FLAGS = ["--disable-gpu", "--disable-background-networking", "--disable-component-update"]
MARKUP = '</script><!--<img src=x onerror="window.ran=1"><b>bold</b> &amp; /*data*/'
SENTENCES = [
    MARKUP,
    "On a wall, a dog sits on it.",
    "Someone is along a stone wall.",
    "A wall on fire " + "x" * 200,
    "Das Café ist schön.",
    "一只狗在跑",
]
COUNT = 90
NUMBERS = np.arange(COUNT)
GOLD = NUMBERS % 3
RANDOM = np.random.default_rng(0)
OWN, VQA, FOILED, BLIND = RANDOM.integers(3, size=(4, COUNT))
CONFIDENCE = RANDOM.uniform(0.991, 0.999, COUNT)  # Rounding to percent would lose their order.
PREMISE = " ".join(["A", "<b>", *["word"] * 28])


def answers(predicted, foiled=False):
    found = outcomes(GOLD, predicted, images=NUMBERS % 2)
    pairs = found.pairs.assign(
        hypothesis=[*SENTENCES, *(f"Cat number{n} runs." for n in NUMBERS[len(SENTENCES) :])],
        premise_tokens=PREMISE,
        hypothesis_tokens="It is",
        shown=[str((n + foiled) % 2) for n in NUMBERS],
    )
    sure = CONFIDENCE[:, None]
    chances = np.where(np.eye(3)[predicted] == 1, sure, (1 - sure) / 2)
    return replace(found, pairs=pairs, probabilities=chances[None])


def write_study(paths):
    foiled = answers(FOILED, foiled=True)
    found = {
        "v_bimpm": {"test": answers(OWN), "test_foil": foiled},
        "esim": {"test": answers(BLIND)},
        "vqa_hi": {"test": answers(VQA), "test_foil": foiled},
    }
    pairs = found["esim"]["test"].pairs
    words = np.zeros((2, 30), np.uint8)
    words[0, 0], words[1, :2] = 255, (51, 204)
    looks = {"v_bimpm": [0, 255, 85, 0], "esim": words.ravel(), "vqa_hi": [51, 255]}
    for name, weights in looks.items():
        rows = pd.DataFrame({"pair_id": pairs["pair_id"], "weights": bytes(weights)})
        kind = "words" if name == "esim" else "image"
        ATTENTION.write_parquet(paths.attention(name), rows.assign(kind=kind))
    for number in range(2):
        write_image(paths.source / f"{number}.jpg", number)
    write_pictures([Picture(n, f"{n}.jpg", 40, 30, "") for n in "01"], paths.pictures)
    boxes = np.full((2, 2, 4), [[0, 0, 1, 1], [0.2, 0.4, 0.6, 1]], np.float16)
    write_store(paths.features("boxes"), ["0", "1"], boxes)
    tags = Tags("synthetic", {pair: ["<i>tag"] for pair in pairs["pair_id"][:7]})
    study = Study(
        name=MARKUP,
        source="Synthetic.",
        about=[],
        counts={},
        pairs={"test": pairs, "hard": pairs[:30]},
        outcomes=found,
        twins={"v_bimpm": "esim", "vqa_hi": "esim"},
        tags=TagSets(tags, None, None),
        audits={name: Audit.model_construct(evidence=f"Verdict on {name}.") for name in found},
        hard_from=("esim",),
    )
    entries = {
        "v_bimpm": {"grounding": "hypothesis", "features": "grid"},
        "esim": {"grounding": "both", "features": "none", "settings": {"constant_image": True}},
        "vqa_hi": {"grounding": "hi", "features": "regions"},
    }
    write_explorer(study, entries, paths)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my explorer")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        write_study(Paths(folder / "data", "mine"))
    return folder


@pytest.fixture(scope="module")
def tab(folder):
    # Chrome comes first, because Ubuntu's Chromium is a snap that cannot read these pages.
    installed = map(shutil.which, ("google-chrome", "chromium", "chromium-browser"))
    if not (browser := next(filter(None, installed), None)):
        pytest.skip("neither Chrome nor Chromium is on the PATH (Debian: apt install chromium)")
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=browser, args=FLAGS)
        tab = chromium.new_page(offline=True, has_touch=True)
        tab.faults = []
        tab.on("pageerror", tab.faults.append)

        def note_outside(request):
            if not request.url.startswith(folder.as_uri()):
                tab.faults.append(request.url)

        tab.on("request", note_outside)
        yield tab


@pytest.fixture
def page(tab, folder):
    tab.set_viewport_size({"width": 1200, "height": 800})
    tab.goto((folder / "build/mine/explorer/index.html").as_uri())
    yield tab
    assert tab.faults == []  # no error, and no request beyond its folder


def choose(page, **choices):
    for name, value in choices.items():
        page.select_option(f"#{name}", value)


def matches(page):
    return int(page.inner_text("#count").split()[2])


def shown(page):
    return page.locator(".pair").all_inner_texts()


def ids(keep):
    return [f"p{number}" for number in NUMBERS[keep]]


def test_markup_in_a_sentence_is_shown_as_text(page):
    page.fill("#search", "<b>bold</b>")
    page.check("#alignments")
    assert page.locator(".hypothesis").all_inner_texts() == [MARKUP]
    assert MARKUP in page.inner_text("h1")
    assert (page.locator("b, i").count(), page.evaluate("window.ran")) == (0, None)


def test_filters_keep_the_right_pairs_and_clear_together(page):
    right, twin_right = OWN == GOLD, BLIND == GOLD
    for choices, keep in (
        ({"effect": "helped"}, right & ~twin_right),
        ({"effect": "hurt", "label": "neutral"}, ~right & twin_right & (GOLD == 2)),
        ({"effect": "flipped", "split": "hard"}, (OWN != FOILED) & (NUMBERS < 30)),
        ({"tag": "<i>tag", "answer": "wrong"}, ~right & (NUMBERS < 7)),
        ({"answer": "differs"}, OWN != BLIND),
        ({"answer": "loses", "versus": "vqa_hi"}, ~right & (VQA == GOLD)),
    ):
        choose(page, **choices)
        assert (matches(page), shown(page)) == (keep.sum(), ids(keep)[:20]), choices
        page.click("#clear")
    assert matches(page) == COUNT


def test_the_totals_lead_to_the_most_confident_errors(page):
    wrong = [n for n in np.argsort(-CONFIDENCE) if OWN[n] != GOLD[n]]
    assert page.locator("#totals strong").all_inner_texts()[:3] == [
        f"{100 * (OWN == GOLD).mean():.1f}%",
        str(len(wrong)),
        str(((OWN == GOLD) & (BLIND != GOLD)).sum()),
    ]
    page.click("#totals >> text=wrong")
    expect(page.locator(".pair")).to_have_text(ids(wrong[:20]))
    choose(page, order="unsure")
    assert shown(page) == ids(wrong[::-1][:20])


def test_the_address_holds_the_view_and_back_undoes_a_step(page):
    choose(page, answer="wrong")
    page.locator("#search").press_sequentially("cat")
    page.click("#next")
    second = shown(page)
    page.reload()
    assert (shown(page), page.input_value("#search")) == (second, "cat")
    page.go_back()
    expect(page.locator("#count")).to_contain_text("1–20")
    page.go_back()
    expect(page.locator("#search")).to_have_value("")
    assert matches(page) == (OWN != GOLD).sum()


def test_coming_back_from_another_page_restores_controls_cards_and_verdict(page):
    choose(page, model="vqa_hi", effect="hurt")
    page.goto("about:blank")
    page.go_back()
    assert (page.input_value("#model"), page.input_value("#effect")) == ("vqa_hi", "hurt")
    assert shown(page) == ids((VQA != GOLD) & (BLIND == GOLD))[:20]
    assert page.inner_text("#verdict") == "Verdict on vqa_hi."


def test_an_outdated_address_is_explained(page):
    page.goto(page.url + "#model=gone&page=99")
    expect(page.locator(".warning")).to_contain_text("model “gone”")
    assert shown(page) == ids(NUMBERS >= 80)


def test_everything_fits_a_phone(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.check("#alignments")
    page.click(".rest summary")
    page.wait_for_selector(".rest .row")
    edges = page.locator(".said, .bar, dd, .frame, .scroller, select").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().right)"
    )
    assert max(edges) <= page.evaluate("document.documentElement.scrollWidth") == 390


def test_an_alignment_is_grey_and_labelled_and_gives_values_to_touch_and_keys(page):
    fold = page.locator(".alignment").first
    fold.locator("summary").click()
    cells = fold.locator("td")
    cells.nth(30).tap()
    assert fold.locator("output").inner_text() == "is → A: 20%"
    page.keyboard.press("ArrowRight")
    assert fold.locator("output").inner_text() == "is → <b>: 80%"
    assert all(text in fold.inner_text() for text in ("Premise →", "Hypothesis ↓", "100%"))
    darkest = cells.first.evaluate("cell => getComputedStyle(cell).backgroundColor")
    assert np.ptp([float(part) for part in re.findall(r"[\d.]+", darkest)]) < 0.1


def test_attention_is_ranked_in_outlines_with_values_and_can_be_hidden(page):
    card = page.locator("article").first
    boxes, key = card.locator(".box"), card.locator(".picture .key button")
    assert "left: 50%; top: 0%; width: 50%" in boxes.first.get_attribute("style")
    assert (boxes.all_inner_texts(), key.all_inner_texts()) == (["1", "2"], ["1 75%", "2 25%"])
    expect(boxes.first).to_have_css("background-color", "rgba(0, 0, 0, 0)")
    key.last.focus()
    assert [box.is_visible() for box in boxes.all()] == [False, True]
    choose(page, model="vqa_hi")
    assert "left: 20%; top: 40%; width: 40%; height: 60%" in boxes.first.get_attribute("style")
    page.uncheck("#attention")
    assert page.locator(".box").count() == 0


def test_search_finds_and_marks_whole_words_phrases_and_ids(page):
    for query, pairs, marks in (
        ("on", ["p1", "p3"], ["On", "on", "on"]),
        ("WALL on", ["p1", "p3"], ["On", "wall", "on", "wall", "on"]),
        ("wall, on.", ["p1", "p3"], ["On", "wall", "on", "wall", "on"]),
        ('"wall,"', ["p1"], ["wall,"]),
        ('"wall on"', ["p3"], ["wall on"]),
        ("some*", ["p2"], ["Someone"]),
        ("p7", ["p7"], ["p7"]),
        ("café", ["p4"], ["Café"]),
        ("sch", [], []),
        ("狗", ["p5"], ["狗"]),
        ("(dog[", [], []),
    ):
        page.fill("#search", query)
        assert (shown(page), page.locator("mark").all_inner_texts()) == (pairs, marks), query


def test_the_effect_filter_outlasts_a_blind_model(page):
    choose(page, effect="helped")
    page.press("#model", "ArrowDown")
    assert page.inner_text(".warning") == "ESIM is blind: the filter “helped” is paused."
    page.press("#model", "ArrowDown")
    assert matches(page) == ((VQA == GOLD) & (BLIND != GOLD)).sum()


def test_a_card_shows_the_model_its_named_twin_and_the_foil_and_folds_the_rest(page):
    choose(page, effect="helped")
    assert "its blind twin, ESIM, is wrong" in page.inner_text("#notes")
    card, number = page.locator("article").first, int(shown(page)[0][1:])
    assert card.locator(".who strong").all_inner_texts() == [
        "V-BiMPM",
        "ESIM",
        "V-BiMPM with a foil",
    ]
    assert (
        "blind twin: both sentences, and one constant image" in card.locator(".twin").inner_text()
    )
    assert (
        card.locator(".bar").first.get_attribute("title").split(", ")[OWN[number]].endswith("99%")
    )
    sources = [image.get_attribute("src") for image in card.locator("img").all()]
    assert sources == [f"images/{number % 2}.jpg", f"images/{1 - number % 2}.jpg"]
    page.wait_for_function("document.images[0].naturalWidth === 40")
    card.locator(".rest summary").click()
    assert card.locator(".rest .who").first.inner_text().split("\n") == [
        "VQA [H+I]",
        "the hypothesis and the image, no premise",
    ]


def test_hard_is_explained_and_its_makers_defeat_is_no_finding(page):
    page.locator(".hard").first.tap()
    assert "from the hypothesis alone" in page.locator(".gold").first.inner_text()
    choose(page, split="hard")
    assert "like ESIM, so beating it here shows nothing" in page.inner_text("#notes")


def test_next_at_the_end_of_a_page_leads_to_the_top_of_the_next(page):
    page.click("#below .next")
    assert page.inner_text("#count") == "21–40 of 90 pairs"
    expect(page.locator("article").first).to_be_in_viewport()
    page.click("#below .previous")
    assert shown(page)[0] == "p0"


def test_a_card_links_to_its_pair_and_to_its_pictures_pairs(page):
    page.locator(".siblings").nth(1).click()
    expect(page.locator(".pair")).to_have_text(ids(NUMBERS % 2 == 1)[:20])
    page.locator(".pair").first.click()
    expect(page.locator(".pair")).to_have_text(["p1"])


def test_gte_errors_opens_on_the_differences_of_two_label_files_without_premises(page, folder):
    data, names = folder / "captions", ["c0", "c1", "c2"]
    write_image(data / "dog.jpg")
    pairs = {"pair_id": names, "hypothesis": SENTENCES[:3], "label": ["no", "yes", "yes"]}
    pd.DataFrame({**pairs, "image": "dog.jpg"}).to_csv(data / "test.csv", index=False)
    pd.DataFrame({"pair_id": names, "yes": [0.6, 0.1, 0.8]}).to_csv(folder / "a.csv", index=False)
    answered = pd.DataFrame({"pair_id": names, "prediction": ["no", "yes", "yes"]})
    answered.to_csv(folder / "b.csv", index=False)
    arguments = [folder / "a.csv", folder / "b.csv", "--data", data, "--page", folder / "errors"]
    assert main(["errors", *map(str, arguments)]) == 0
    page.goto((folder / "errors/index.html").as_uri())
    assert shown(page) == ["c1", "c0"]
    assert page.locator("article").first.locator(".said").all_inner_texts() == ["✗ no", "✓ yes"]
    assert [page.locator(part).count() for part in (".premise", ".bar", "img")] == [0, 2, 2]
    assert not page.is_visible("#effect")
    choose(page, model="b")
    assert (shown(page), page.input_value("#versus")) == (["c0", "c1"], "a")
    assert "no probabilities" in page.inner_text(".warning")


def test_each_search_is_one_step_of_the_history(page):
    box = page.locator("#search")
    box.press_sequentially("cat")
    box.select_text()
    box.press_sequentially("dog")
    for _ in "dog":
        box.press("Backspace")
    box.press_sequentially("wall")
    box.press("Enter")
    box.press_sequentially(" on")
    for earlier in ("wall", "dog", "cat", ""):
        page.go_back()
        expect(box).to_have_value(earlier)


def test_back_from_a_cards_link_returns_to_the_place_and_its_open_folds(page):
    card = page.locator("article").nth(12)
    card.locator(".rest summary").click()
    expect(card.locator(".rest .row").first).to_be_visible()
    card.locator(".pair").scroll_into_view_if_needed()
    top = page.evaluate("scrollY")
    card.locator(".pair").click()
    expect(page.locator(".pair")).to_have_text(["p12"])
    page.go_back()
    expect(card.locator(".pair")).to_be_focused()
    assert page.evaluate("scrollY") == top > 1000
    assert card.locator(".rest .row").first.is_visible()


def test_the_totals_count_against_the_model_that_is_compared(page):
    choose(page, versus="vqa_hi")
    tiles = [text.split() for text in page.locator("#totals a").all_inner_texts()]
    assert {name: int(count) for count, name in tiles[2:]} == {
        "differ": (OWN != VQA).sum(),
        "better": ((OWN == GOLD) & (VQA != GOLD)).sum(),
        "worse": ((OWN != GOLD) & (VQA == GOLD)).sum(),
        "flipped": (OWN != FOILED).sum(),
    }


@pytest.mark.parametrize("width", [390, 700, 1200])
def test_a_closed_menu_has_room_for_each_of_its_choices(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    lacking = page.locator("select").evaluate_all(
        """menus => menus.map(menu => {
            const given = menu.offsetWidth;
            menu.style.width = "max-content";
            const needed = menu.offsetWidth;
            menu.style.width = "";
            return needed - given;
        })"""
    )
    assert max(lacking) <= 0


def test_the_filters_fit_on_one_line_of_a_laptop(page):
    fields = page.get_by_label("Filters").locator("label").all()
    assert len({field.bounding_box()["y"] for field in fields}) == 1


def test_a_cards_bars_have_a_key_in_their_colours(page):
    card = page.locator("article").last
    colours = "all => all.map(one => one.style.background)"
    assert card.locator(".legend > span").all_inner_texts() == list(LABELS)
    swatches = card.locator(".swatch").evaluate_all(colours)
    assert swatches == card.locator(".chosen .bar span").evaluate_all(colours)


def open_page(page, folder, models, pictures=()):
    start, pairs = {"model": models[0].name}, models[0].own.pairs
    write_page(Page("Mine", "", pairs, models, start, folder, list(pictures)), folder / "own")
    page.goto((folder / "own/index.html").as_uri())


def test_thinly_spread_attention_still_spans_every_shade(page, folder):
    own = answers(OWN).where(NUMBERS == 1)
    words = {"p1": bytes([5, 13, *[8] * 58])}
    open_page(page, folder, [Model("m", "M", own, attention={"words": words})])
    page.check("#alignments")
    colours = "all => all.map(one => one.style.background)"
    lightest, darkest = page.locator("td").evaluate_all(colours)[:2]
    assert ("--ink) 0%" in lightest, "--ink) 100%" in darkest) == (True, True)
    assert re.findall(r"\d+%", page.inner_text(".alignment .key")) == ["2%", "5%"]


def test_open_answers_show_their_marks_their_replies_and_every_picture(page, folder):
    pairs = pd.DataFrame(
        {
            "pair_id": ["q0", "q1", "q2"],
            "premise": "",
            "hypothesis": ["How much higher is the second?", "What colour?", "Is it red?"],
            "label": ["12 <b>", "teal", "yes"],
            "image_id": ["ab", "c", "lost"],
            "pictures": [("a", "b"), ("c",), ("a", "gone")],
        }
    )
    swapped = pairs.assign(shown=["c", "ab", "lost"], shown_pictures=[("c",), ("a", "b"), ()])
    labels, runs = ("no", "yes"), ("",)
    own = Outcomes(pairs, np.array([[2, 3, 1]]), runs, labels, marks=np.array([[1, 0.6, 0]]))
    other = Outcomes(swapped, np.array([[4, 5, 0]]), runs, labels, marks=np.array([[0, 0.3, 0]]))
    models = [
        Model("own", "Own", own, replies=["About 12.", "Blue-green", "Yes."]),
        Model("other", "Other", other, replies=["7", "Blue", "No."]),
    ]
    for number, name in enumerate("abc"):
        write_image(folder / f"{name}.jpg", number)
    open_page(page, folder, models, [Picture(name, f"{name}.jpg", 40, 30, "") for name in "abc"])
    choose(page, versus="other")
    assert page.locator(".gold").all_inner_texts() == ["12 <b>", "teal", "yes"]
    said = page.locator(".chosen .said").all_inner_texts()
    assert said == ["✓ About 12.", "◐ 60%: Blue-green", "✗ yes"]
    assert page.locator("#totals strong").all_inner_texts() == ["53.3%", "2", "3", "2", "0"]
    cards = page.locator("article").all()
    assert [card.locator(".picture img").count() for card in cards] == [2, 1, 1]
    assert [card.locator(".other img").count() for card in cards] == [1, 2, 0]
    assert "1 of its 2 pictures was not found" in cards[2].inner_text()
