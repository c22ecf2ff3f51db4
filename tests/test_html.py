"""`report --format html`, read in a browser."""

import json
import re
import shutil
from pathlib import Path

import perfdata as perf
import pytest
from harness import MEMWHERE, execute, memwhere, named, record, report
from synthetic import write_process
from synthetic_samples import write_unattributed_process
from synthetic_timers import MATCHES, PROBE, STATE, TOO_SHORT, Process, build_places, write_job

pytest.importorskip("selenium", reason="python3-selenium is not installed")

from browser import CHROMIUM, DRIVER, Browser  # noqa: E402
from selenium.webdriver import Keys  # noqa: E402

KNOWN = [("big", 6, 150, 1 << 20), ("middle", 3, 120, 1 << 30), ("cached", 1, 1, 1 << 10)]
MARKUP = ["<script>alert(1)<", "<!--<script>", "<img src=x onerror=alert(1)>", "\"'&amp;\\u003c",
          "a\u2028b\u2029c", "#view=run&search=%41+", "__proto__", "\u884c\u5217"]
NAMES, SELECTED = "td.name a", "#detail h2"


@pytest.fixture(scope="module")
def chromium():
    if not (CHROMIUM and DRIVER):
        pytest.skip("chromium or chromedriver is not installed")
    browser = Browser()
    yield browser
    browser.driver.quit()


@pytest.fixture
def page(chromium):
    yield chromium
    assert chromium.complaints() == []


def write_page(source, *options):
    memwhere("report", "--format", "html", "-o", "page.html", *options, source)
    return Path("page.html")


def open_made_up(page, mappings, *options, **process):
    page.open(write_page(write_process("profile/1.mwp", mappings, **process), *options))


@pytest.fixture(scope="module")
def real(program, tmp_path_factory):
    directory = tmp_path_factory.mktemp("html") / "profile"
    record(program("markup.c"), output=directory)
    return directory


def test_first_screen_gives_the_answer(page):
    open_made_up(page, KNOWN)
    assert page.text(".verdict").startswith("90% of CPU time waits for memory")
    assert page.texts(".culprit .title") == ["big67% of stall", "middle33% of stall"]
    assert "from DRAM" in page.texts(".culprit .tags")[0]
    assert "run-ahead" in page.text("#overview > .note")
    assert "2,500 samples" in page.text("#command")
    assert page.text(SELECTED) == "big"
    assert "Page faults\u2013" in page.texts("#detail .facts div")


def test_unknown_addresses_and_unanalyzed_time_are_shown(page):
    page.open(write_page(write_unattributed_process(
        "profile/1.mwp", unknown_seconds=5, unanalyzed_seconds=4, compute_seconds=1)))
    assert page.text(".verdict").startswith("At least 50% of CPU time waits for memory")
    titles = page.driver.execute_script(
        "return [...document.querySelectorAll('.time-bar > *')].map((each) => each.title)")
    assert titles == ["unknown data: 50% of CPU time", "unanalyzed: 40% of CPU time",
                      "not stalled: 10% of CPU time"]
    assert page.texts(NAMES) == ["[unknown]"]
    assert page.text(".top-finding").startswith("UnknownAddresses")


def test_data_is_the_json_report(real):
    text = write_page(real).read_text()
    carried = json.loads(re.search(r'application/json">(.*?)</script>', text)[1])["report"]
    expected = report(real)
    for ours, theirs in zip(carried.pop("variables"), expected.pop("variables"), strict=True):
        assert theirs.items() <= ours.items()
    assert carried.items() <= expected.items()


def test_latency_histogram_counts_the_timed_loads():
    big = named(report(write_process("profile/1.mwp", KNOWN)), "big")
    assert [each for each in big["latency_histogram"] if each["samples"]] == [
        {"from_ns": 144, "samples": 10**6}]


def test_table_sorts_searches_and_selects(page):
    open_made_up(page, KNOWN)
    page.click("th a", "Size")
    assert page.texts(NAMES) == ["middle", "big", "cached"]
    page.click("th a", "Size")
    assert page.texts(NAMES) == ["cached", "big", "middle"]
    page.click("td.latency", "120 ns")
    assert page.text(SELECTED) == "middle"
    page.click("#search")
    page.press(*"CAch")
    assert page.texts(NAMES) == page.texts(SELECTED) == ["cached"]
    page.press("x")
    assert page.texts(NAMES) == []


def test_link_brings_back_the_view(page):
    open_made_up(page, KNOWN)
    page.click("th a", "Latency")
    page.click(NAMES, "cached")
    page.click("#views a", "Flame")
    page.click(".frame", "middle")
    before = page.text("#other")
    page.open("page.html", page.evaluate("location.hash"))
    assert page.text("#other") == before and page.texts(".frame.data") == ["middle 33%"]
    page.click("#views a", "Variables")
    assert page.text(SELECTED) == "cached" and page.text("th[aria-sort]") == "Latency"
    page.driver.back()
    page.settle()
    assert page.texts(".frame")


@pytest.mark.parametrize("fragment", ["#variable=gone&sort=x&rows=-1&view=constructor",
                                      "#view=flame&zoom=%5B", "#view=flame&zoom=null&from=%"])
def test_stale_or_damaged_link_still_opens(page, fragment):
    page.open(write_page(write_process("profile/1.mwp", KNOWN)), fragment)
    assert page.texts(f"{NAMES}, .frame")


def test_keyboard_reaches_every_view(page):
    open_made_up(page, KNOWN)
    page.press("j")
    assert page.text(SELECTED) == "middle"
    page.press("/", "d", Keys.ENTER, Keys.DOWN)
    assert page.text(SELECTED) == page.text(":focus") == "cached"
    page.press("3")
    assert "Lost samples0" in page.texts("#other .facts div")
    page.press("2")
    page.click("#other .tabs a", "Variable to code")
    page.press(Keys.TAB, Keys.TAB, Keys.DOWN, Keys.RIGHT, Keys.ENTER)
    assert page.texts(".frame.data") == page.texts(":focus") == ["middle 33%"]


def test_theme_follows_the_system_until_one_is_chosen(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    open_made_up(page, KNOWN)
    light = background()
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
        "features": [{"name": "prefers-color-scheme", "value": "dark"}]})
    page.open("page.html")
    assert background() != light
    page.press("t")
    assert background() == light
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": []})


def test_names_stay_text(page):
    command = "./app </script><script>alert(1)</script><!--"
    open_made_up(page, [(name, 1, 150) for name in MARKUP], command=command)
    assert page.text("#command code") == command
    assert sorted(page.texts(NAMES)) == sorted(MARKUP)
    for name in MARKUP:
        page.click(NAMES, name)
        assert page.text(SELECTED) == name
    page.click("#detail a", "callers")
    assert page.text(".frame.data").startswith(MARKUP[-1])
    assert len(page.texts("script, img")) == 2


def test_policy_stops_any_other_script(page):
    path = write_page(write_process("profile/1.mwp", KNOWN))
    path.write_text(path.read_text().replace("<main>", "<main><script>leak = 1</script>"))
    page.open(path)
    assert page.evaluate("typeof leak") == "undefined"
    assert "Content Security Policy" in page.complaints()[0]["message"]


def test_variable_shows_its_source_layout_and_charts(page, real):
    page.open(write_page(real), "#variable=records")
    assert '</script><img src=x onerror="alert(1)"><!--' in page.texts(".access .source")[0]
    assert '<b>"bold"</b> &amp;' in page.text(".path .source")
    assert page.texts(".cache-line .data") == ["next"]
    assert page.texts(".cache-line .code") == ["flag", "unused"]
    assert len(page.texts("[aria-label=Latency] rect")) == 12
    assert page.texts("[aria-label='Stall over time'] rect")
    assert len(page.texts("[aria-label='Heat map by thread'] rect")) == 32
    assert not page.texts("img")


def test_explanations_are_those_of_the_text_report(page, real):
    text = memwhere("report", real).stdout
    page.open(write_page(real))
    assert "pattern" in page.texts(".notes dt")
    for line in "\n".join(page.texts(".notes dd, .why")).splitlines():
        assert line in text and "|" not in line


def test_ranks_are_drawn_in_groups(page):
    for rank in range(100):
        write_process(f"profile/{rank}.mwp", [("big", 3 if rank == 70 else 1, 150)], pid=rank + 1,
                      rank=rank, ranks=100)
    page.open(write_page("profile"))
    assert 16 < len(page.texts("[aria-label='Stall over ranks'] rect")) <= 32
    assert "3.00 s on rank 70" in page.text("[aria-label='Stall over ranks'] .note")


def test_flame_graph_goes_both_ways(page, real):
    def first_frames():
        return [text.split()[0] for text in page.evaluate(
            "[...document.querySelectorAll('.frame')].filter(frame => !frame.offsetLeft)"
            ".map(frame => frame.textContent)")]

    page.open(write_page(real), "#view=flame")
    assert first_frames() == ["stall", "records", "walk", "main"]
    page.click("#other .tabs a", "Code to variables")
    assert first_frames() == ["stall", "main", "walk", "records"]
    page.click(".frame", "walk")
    page.click(".frame", "records")
    assert page.text(SELECTED) == "records"


def test_filters_and_missing_ranks_are_told(page):
    write_process("profile/1.mwp", KNOWN, rank=0, ranks=2)
    page.open(write_page("profile", "--variable", "middle"))
    cautions = page.texts("#overview .caution p")
    assert "This profile is incomplete." in cautions and "middle" in cautions[0]
    assert page.texts(NAMES) == ["middle"]
    page.click("#views a", "About")
    assert page.texts("#other .caution") == report("profile")["warnings"] != []


def test_too_few_samples_are_not_ranked(page):
    open_made_up(page, [])
    assert page.text(".verdict").startswith("Too few samples")
    page.press("j", "2", "3", "1")
    assert not page.texts(".culprit, .time-bar")


def test_recording_has_a_histogram_but_no_time(page):
    samples = [perf.sample(8)] * 30
    Path("perf.data").write_bytes(perf.perf_data([perf.mapping(0, 4096, "data"), *samples]))
    memwhere("import", "-o", "out.mwdb", "perf.data")
    page.open(write_page("out.mwdb"))
    assert page.text(".verdict") == "No time samples, so the ranking is by latency"
    assert "Stall\u2013" in page.texts("#detail .facts div")
    assert "96 ns to 144 ns: 30 loads" in page.texts("[aria-label=Latency] rect")


def test_ten_thousand_variables_make_a_small_page(page):
    open_made_up(page, [(f"v{i}", 1, 150, 10**6 + i) for i in range(10000)], cpu_seconds=10000)
    assert Path("page.html").stat().st_size < 3e6
    assert len(page.texts("*")) < 2000
    page.click("th a", "Variable")
    assert page.texts(NAMES)[:3] == ["v0", "v1", "v2"]
    page.click(NAMES, "v2")
    assert "--variable" in page.text("#detail [aria-label=Details]")
    page.click("a.more")
    assert page.text("#table [role=status]").startswith("200 of 10,000 variables")
    page.press("/", *"v4321")
    assert page.texts(NAMES) == ["v4321"]


def test_timers(page, tmp_path):
    places = build_places(tmp_path)
    process = Process(places)
    process.probe(MARKUP[2], 2, 1500, at="main")
    process.timer(PROBE, MARKUP[0], "exchange", (STATE, 1, 0, TOO_SHORT))
    process.timer(PROBE, "none*", "", (MATCHES, 1, 0))
    page.open(write_page(process.write(write_job(places))))
    page.press("4")
    assert page.texts("#other h3") == ["Probed functions", "Not probed", "MPI calls",
                                       "OpenMP regions"]
    cells = page.texts("[aria-label='Probed functions'] td")
    assert cells[1:6] == ["160", "10 s", "10 s", "1 s to 4 s", "2.5 s to 7.5 s"]
    assert cells[7].startswith(MARKUP[2]) and cells[9] == "1.5 \u00b5s"
    assert page.text("#other details code") == MARKUP[0]
    assert page.text("#other .caution") == "No function matches none*"
    page.click(".timers a", "grid")
    assert page.text(SELECTED) == "grid"


def test_findings_are_on_the_first_screen_and_in_a_view(page):
    command = shutil.copy(MEMWHERE, ".")
    Path("properties").mkdir()
    Path("properties/a.asl").write_text("""
        PROPERTY Stalls(Variable v) { CONDITION: TRUE; CONFIDENCE: 1; ADVICE: "<b>{v.name}</b>";
                                      SEVERITY: v.stall_seconds / cpu_seconds; }
        PROPERTY Calls(MpiCall c) { CONDITION: TRUE; CONFIDENCE: 1; SEVERITY: 1; }""")
    execute(command, "report", "--format=html", "-o", "page.html",
            write_process("profile/1.mwp", KNOWN))
    page.open("page.html")
    assert page.text(".top-finding").startswith("Stalls big costs 60% of CPU time. <b>big</b>")
    page.click(".top-finding a", "All 2 findings")
    assert page.texts(".finding h3") == ["Stalls big", "Stalls middle"]
    assert page.text("#other > .note") == "Not tested, for lack of run --mpi: Calls."
    page.click(".finding a", "middle")
    assert page.text(SELECTED) == "middle"
