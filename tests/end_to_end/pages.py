"""The report in headless Chromium, and LaTeX through pdflatex. `make test-pages` runs this file."""

import json
import re
import shutil
import subprocess
import xml.etree.ElementTree as ET

import pytest
from conftest import ODD_NAME, QUERIST, ROOT, write_lines
from models import hub_variables
from selenium import webdriver
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

TRAP = '</script><img src="x" onerror="document.title=1"><!-- {{title}}'
GRID = [
    "--suite",
    "docci",
    "--suite",
    "movielens",
    "--split",
    "sample",
    "--patience",
    "patient",
    "--patience",
    "impatient",
]


class Page:
    def __init__(self, driver):
        self.driver = driver

    def open(self, path):
        self.url = path.as_uri()
        self.driver.get(self.url)
        self.wait_for(" episodes")

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def one(self, selector):
        return self.all(selector)[0]

    def wait_for(self, count):
        WebDriverWait(self.driver, 60, 0.05).until(lambda _: self.one("#count").text.endswith(count))

    def choose(self, selector, text):
        Select(self.one(selector)).select_by_visible_text(text)


@pytest.fixture
def page():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1400,1000"]:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        opened = Page(driver)
        yield opened
        assert driver.get_log("browser") == []
        events = [json.loads(entry["message"])["message"] for entry in driver.get_log("performance")]
        sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
        assert {each["request"]["url"] for each in sent if each["documentURL"] == opened.url} - {
            "data:,"
        } == {opened.url}


@pytest.fixture
def grid(querist):
    querist("run", *GRID, "--policy", "baseline", "--policy", "oracle", "--out", "runs")
    querist("run", *GRID, "--policy", "voi", "--name", ODD_NAME, "--out", "runs")


def test_a_reader_sorts_filters_and_opens_transcripts(querist, grid, page, tmp_path):
    querist("report", "runs", "--svg", "plots")
    page.open(tmp_path / "report.html")

    def scores():
        return [float(cell.text.split()[0]) for cell in page.all("#leaderboard > .scroll td:nth-child(2)")]

    header = page.all("th button")[1]
    header.send_keys(Keys.ENTER)
    assert scores() == sorted(scores(), reverse=True) != sorted(scores())
    header.click()
    assert scores() == sorted(scores())

    page.all("#leaderboard > .scroll td:nth-child(2) button")[-1].click()
    page.wait_for("of 30 episodes")
    episodes = [
        json.loads(line)
        for line in (tmp_path / "runs/docci-oracle-open-patient/episodes.jsonl").read_text().splitlines()
    ]
    page.one("#list button").send_keys(Keys.ARROW_DOWN)
    assert episodes[1]["dialogue"][0]["question"] in page.one("article").text
    assert len(page.all("article .delivered")) == episodes[1]["k"]
    page.choose("#beside", ODD_NAME)
    assert [title.text for title in page.all("article h3")] == ["oracle", ODD_NAME]
    assert all(episodes[1]["task"] in article.text for article in page.all("article"))
    page.one("#search").send_keys(episodes[2]["task"].upper())
    page.wait_for("of 1 episodes")
    page.choose("#show", "Did not ask")
    page.wait_for("No episode matches")

    plots = sorted((tmp_path / "plots").iterdir())
    assert {plot.name.split("-")[0] for plot in plots} == {
        "questions",
        "patience",
        "differences",
        "hidden",
        "turns",
        "funnel",
        "asked",
        "losses",
    }
    assert len(plots) == len(page.all("figure svg"))
    assert ODD_NAME in " ".join(text for plot in plots for text in ET.parse(plot).getroot().itertext())

    light = page.one("body").value_of_css_property("background-color")
    dark = {"features": [{"name": "prefers-color-scheme", "value": "dark"}]}
    page.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", dark)
    assert page.one("body").value_of_css_property("background-color") != light
    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    page.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert page.driver.execute_script("return document.documentElement.scrollWidth") <= 375


def test_the_page_filters_and_sorts_as_show_does(querist, page, tmp_path):
    grid = ["--suite=docci", "--split=sample", "--user=scripted", "--judge=lexical", "--patience=impatient"]
    for policy in ["baseline", "oracle"]:
        querist("run", *grid, "--policy", policy, "--out", f"runs/{policy}")
    querist("report", "runs")
    page.open(tmp_path / "report.html")
    page.choose("#row", "baseline")

    def agrees(expression, *flags):
        lines = querist("show", "runs/baseline", "--where", expression, *flags, "--json").stdout.splitlines()
        tasks = [json.loads(line)["task"] for line in lines]
        assert 0 < len(tasks) < 30, expression
        page.one("#where").send_keys(Keys.CONTROL, "a")
        page.one("#where").send_keys(expression)
        page.wait_for(f"of {len(tasks)} episodes")
        return page.driver.execute_script("return state.matches.map((one) => data.texts[one.task])") == tasks

    assert agrees("k > 5 and not (score >= 0.5 or lost_to = did_not_ask) or k = 2")
    assert agrees("recovery_k3 < 2 || `questions` < 3 && label != 'oracle'")
    assert agrees("dialogue ~ 'COLOR' and recovery < 0.6 or !recovery_k1 or request !~ the")
    page.choose("#order", "Worst first")
    assert agrees("k != 4", "--worst=30")
    page.choose("#order", "Changed, from the largest loss")
    page.choose("#beside", "oracle")
    assert agrees("change < -0.1 and other.questions <= questions", "--against=runs/oracle")
    page.one("#where").send_keys(" and nonsense")
    WebDriverWait(page.driver, 60).until(lambda _: "no column nonsense" in page.one("#count").text)


def test_transcripts_stay_text(querist, page, tmp_path):
    task = {"kind": "details", "id": TRAP, "request": TRAP, "details": [{"text": TRAP}]}
    run = querist.run(
        "custom", "oracle", "--data", write_lines(tmp_path / "tasks.jsonl", [task]), "--name", TRAP
    )
    querist("report", run.folder, "--title", TRAP)
    page.open(tmp_path / "report.html")
    assert page.one("article .user").text == page.one("article h3").text == page.driver.title == TRAP
    assert not page.all("img")
    querist("report", querist.run("ambignq", "oracle", "--split", "sample").folder, "--no-transcripts")
    assert "Canberra" not in (tmp_path / "report.html").read_text()


def test_fifty_thousand_episodes_load_and_filter_in_slices(querist, page, tmp_path):
    run = querist.run(
        "movielens", f"exec:{ROOT}/build/bin/curious", "--split", "sample", "--limit", 2, "--repeats", 25_000
    )
    querist("report", run.folder)
    page.open(tmp_path / "report.html")
    page.wait_for("of 50000 episodes")
    page.one("#next").click()
    assert page.one("#count").text.startswith("51–100")
    assert len(page.all("#list li")) == 50
    page.choose("#show", "Did not ask")
    page.wait_for("No episode matches")


def test_the_latex_compiles_and_fits_the_page(querist, grid, tmp_path):
    tables = querist("leaderboard", "runs", "--format", "latex", "--reported", "papers").stdout
    formula = ["--formula", "recovery ~ label | task", "--contrast", "label", "--where", "suite = docci"]
    regression = querist("regress", "runs", *formula, "--format", "latex").stdout
    preamble = (
        r"\documentclass{article}\usepackage[margin=1in]{geometry}\usepackage{booktabs}\begin{document}"
    )
    for name, body in {"regression": regression, "board": tables}.items():
        (tmp_path / f"{name}.tex").write_text(f"{preamble}\n{body}\\end{{document}}")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", name]
        log = subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stdout
    assert "Overfull" not in log
    text = subprocess.check_output(["pdftotext", "board.pdf", "-"], cwd=tmp_path, text=True)
    # In this font an underscore is a rule, and no letter.
    assert ODD_NAME.replace("_", " ") in text


def compiled(folder, body):
    """The text of a document with this body, which must fit its page."""
    packages = r"\usepackage[margin=1in]{geometry}\usepackage{booktabs,graphicx}"
    (folder / "paper.tex").write_text(
        rf"\documentclass{{article}}{packages}\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    assert (
        "Overfull"
        not in subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout
    )
    return subprocess.check_output(["pdftotext", "-layout", "paper.pdf", "-"], cwd=folder, text=True)


def run_as_printed(querist, page):
    """Saves a doc's Python and TOML under the name in its first line, and runs its commands in one shell."""
    variables = hub_variables() | querist.environment
    variables["PATH"] = f"{QUERIST.parent}:{variables['PATH']}"
    script = ""
    for language, code in re.findall(r"^```(sh|python|toml)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "sh":
            script += code
        else:
            (querist.folder / code.split()[1]).write_text(code)
    return subprocess.check_output(["bash", "-ec", script], cwd=querist.folder, env=variables, text=True)


def follow_guide(querist, name):
    """Runs a guide's commands, and checks that they print each line that it shows."""
    page = (ROOT / "docs/guides" / name).read_text()
    printed = run_as_printed(querist, page)
    shown = "".join(re.findall(r"^```text\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    assert set() < set(shown.splitlines()) <= set(printed.splitlines())
    return page, printed


def test_the_guide_to_gating_passes_a_checkpoint_and_fails_a_broken_one(querist, tmp_path):
    follow_guide(querist, "gate.md")
    assert "<failure" not in (tmp_path / "unchanged/junit.xml").read_text()
    assert "<failure" in (tmp_path / "broken/junit.xml").read_text()


def test_the_guide_to_writing_a_policy_improves_it(querist):
    follow_guide(querist, "policy.md")


def test_the_guide_to_publishing_leads_to_a_table_and_a_figure(querist, tmp_path):
    page, printed = follow_guide(querist, "table.md")
    assert printed.count(": consistent;") == 16
    text = compiled(tmp_path, re.search(r"^```latex\n(.*?)^```", page, re.MULTILINE | re.DOTALL)[1])
    assert "Table 1: Recovery" in text
    assert "DOCCI (SAMPLE)" in text
    assert "asked, and was refused" in text


def test_the_three_papers_tables_compile_as_they_come(querist, tmp_path):
    grid = ["--split=sample", "--user=scripted", "--judge=lexical", "--ask=none", "--ask=fixed", "--ask=open"]
    grid += [f"--suite={suite}" for suite in ["pacific", "abgcoqa", "ambignq", "docci", "movielens"]]
    grid += ["--patience=patient", "--patience=impatient"]
    querist("run", *grid, "--policy=baseline", "--policy=oracle", "--out=runs/ours")
    querist("run", *grid, "--policy=baseline", "--name", ODD_NAME, "--out=runs/odd")
    run_as_printed(
        querist, (ROOT / "docs/leaderboards.md").read_text().split("### The forms of three papers")[1]
    )
    for name, headings in {
        "cigask": ["PACIFIC", "AmbigNQ", "F1 after asking", "Asks if clear", "Reported elsewhere", "0.795"],
        "clarify": ["DOCCI", "no asking", "fixed, impatient"],
        "regressions": ["(3)", "Effects of cluster", "Observations"],
        "elicitation": ["MovieLens", "BLEU", "ROUGE-L"],
    }.items():
        assert (tmp_path / f"{name}.tex").read_text().count(r"\begin{tabular}") == 1
        text = " ".join(compiled(tmp_path, rf"\input{{{name}}}").split())
        assert [heading for heading in [*headings, "User: scripted", "<script>"] if heading not in text] == []


def test_a_figures_pdf_embeds_its_font_and_has_the_text_of_its_svg(querist, tmp_path):
    run = querist.run(
        "docci", "oracle", "--split=sample", "--user=scripted", "--judge=lexical", "--name", r"λ (Łódź) \ 😀"
    )
    querist("report", run.folder, "--figures=figures")
    figure = tmp_path / "figures/losses-docci-open-patient.pdf"
    (font,) = subprocess.check_output(["pdffonts", figure], text=True).splitlines()[2:]
    assert "DejaVuSans" in font
    assert font.split()[-5] == "yes"
    text = subprocess.check_output(["pdftotext", figure, "-"], text=True, stderr=subprocess.STDOUT)
    assert "Syntax" not in text
    labels = [label.text or "" for label in ET.parse(figure.with_suffix(".svg")).findall(".//{*}text")]
    assert len(labels) > 12
    assert all(label.replace("😀", "\ufffd") in text for label in labels)
