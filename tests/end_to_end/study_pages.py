"""Headless Chromium takes both example studies. `make test-pages` runs this file.

With STUDY_SCREENSHOTS set to a folder, it saves a picture of each kind of page there.
"""

import importlib.util
import os
import re
import shutil
import socket
import subprocess
from pathlib import Path

import pytest
from conftest import ROOT, wait_until
from model_server import completion
from pages import compiled, run_as_printed
from participants import Participant, Server, exported, write_study
from selenium import webdriver
from selenium.common.exceptions import WebDriverException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import WebDriverWait

AXE = (Path(importlib.util.find_spec("axe_playwright_python").origin).parent / "axe.min.js").read_text()
# WCAG 2.2 at level AA, and axe's own advice.
RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"]
SIZES = {"desktop": (1200, 760), "phone": (360, 700)}
TRAP = '<img src="x" onerror="document.title=1"></textarea>'


class Browser:
    """It has a keyboard, and no mouse."""

    def __init__(self, driver, size):
        self.driver, self.size, self.checked = driver, size, set()

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def until(self, condition):
        return WebDriverWait(self.driver, 60, 0.02, [WebDriverException]).until(lambda _: condition())

    def text(self):
        return self.driver.execute_script(
            "return document.readyState == 'complete' ? document.body.innerText : ''"
        )

    def type(self, *keys):
        webdriver.ActionChains(self.driver, 0).send_keys(*keys).perform()

    def tab_to(self, selector):
        for _ in range(20):
            if self.driver.execute_script("return document.activeElement.matches(arguments[0])", selector):
                return
            self.type(Keys.TAB)
        pytest.fail(f"the keyboard does not reach {selector}")

    def press(self, action="send"):
        """Returns once another page has loaded."""
        self.tab_to(f"button[value={action}]")
        self.driver.execute_script("window.isOld = true")
        self.type(Keys.ENTER)
        self.until(lambda: self.driver.execute_script("return !window.isOld") and self.text())

    def violations(self):
        self.driver.execute_script(AXE)
        script = "axe.run({runOnly: arguments[0]}).then(found => arguments[1](found.violations))"
        return [
            (each["id"], each["nodes"][0]["html"]) for each in self.driver.execute_async_script(script, RULES)
        ]

    def check(self, kind):
        """Checks the first page of each kind, in the dark theme and the light."""
        if kind in self.checked:
            return
        self.checked.add(kind)
        self.until(
            lambda: self.driver.execute_script("return [...document.images].every(one => one.naturalWidth)")
        )
        for theme in ["dark", "light"]:
            features = [{"name": "prefers-color-scheme", "value": theme}]
            self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            assert self.violations() == [], (kind, theme)
        assert (
            self.driver.execute_script("return document.documentElement.scrollWidth") <= SIZES[self.size][0]
        )
        # What is new on the page is on the screen.
        for news in self.all("#problem, #waiting, h2[autofocus], textarea[autofocus]"):
            top = self.driver.execute_script("return arguments[0].getBoundingClientRect().top", news)
            assert 0 <= top < SIZES[self.size][1] - 20, kind
        if folder := os.environ.get("STUDY_SCREENSHOTS"):
            self.driver.save_screenshot(f"{folder}/{kind}-{self.size}.png")

    def play_rounds(self, design, request, replies):
        for number in range(1, 7):
            assert f"Round {number} of 6" in self.driver.title
            self.check(f"{design}-request")
            if request:
                self.tab_to("textarea")
                self.type(request)
            self.press()
            for reply in [*replies(), None]:
                self.until(lambda: self.all("button"))
                if not self.all("textarea"):
                    break
                # The box has the focus, and a screen reader names it by the question.
                self.until(lambda: self.driver.switch_to.active_element.accessible_name.endswith("?"))
                self.type(reply or "")
                self.check(f"{design}-question")
                self.press("send" if reply else "stop")
            self.until(lambda: "The result" in self.text())
            self.check(f"{design}-result")
            self.press()
        assert self.all("#code")[0].text == "EXAMPLE1"
        self.check("finished")


def open_browser(size, has_scripts=True):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ["--headless", "--no-sandbox", "--disable-dev-shm-usage"]:
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    options.accept_insecure_certs = True
    if not has_scripts:
        options.add_experimental_option("prefs", {"profile.managed_default_content_settings.javascript": 2})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        width, height = SIZES[size]
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": size == "phone"}
        driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        yield Browser(driver, size)


@pytest.fixture(params=SIZES)
def browser(request):
    yield from open_browser(request.param)


@pytest.fixture
def phone():
    yield from open_browser("phone")


@pytest.fixture
def plain_browser():
    yield from open_browser("desktop", has_scripts=False)


@pytest.fixture
def examples(tmp_path):
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)


def test_a_person_plays_six_tasks_by_keyboard(querist, examples, browser, tmp_path):
    sent = []

    def replies():
        sent.append(browser.all("dd li")[-1].text)
        return sent[-1:]

    with Server(querist) as server:
        browser.driver.get(server.url + "?PROLIFIC_PID=worker")
        browser.check("consent")
        browser.press()
        for name in ["choice0", "choice1"]:
            browser.tab_to(f"[name={name}]")
            browser.type(Keys.SPACE)
        browser.check("screening")
        browser.press()
        browser.check("instructions")
        browser.press()
        browser.play_rounds("task", "", replies)
        token = (tmp_path / "study/token").read_text().strip()
        browser.driver.get(server.url.replace("//", f"//me:{token}@") + "progress")
        assert re.search(r"finished\s+1", browser.text())
        browser.check("progress")
    assert [row["reply"] for row in exported(querist, "turns") if row["answered"] == "1"] == sent


def test_a_person_recreates_six_pictures_by_keyboard(querist, examples, browser):
    with Server(querist, "study-images.toml") as server:
        browser.driver.get(server.url)
        browser.press()
        browser.press()
        browser.play_rounds("image", "A red circle on the left.", lambda: ["The background is white."])
        assert wait_until(lambda: querist.start("study", "export", "study", "--out=/dev/null").wait() == 0)
    assert [bool(row["similarity_gain_image_image"]) for row in exported(querist)] == [True] * 6


def test_reload_back_a_second_tab_a_kill_and_a_dead_model_lose_nothing(querist, phone, tmp_path, model):
    options = 'set.policy.revision = "1"\nset.policy.retries = 0\nmax_questions = 9'
    arms = {"only": f'policy = "{model.spec}"\n{options}'}
    write_study(tmp_path, arms=arms, tables="[limits]\nwait_seconds = 2")
    model.respond = lambda _: completion(f"ASK: {TRAP}?")
    driver = phone.driver
    with Server(querist) as server:
        driver.get(server.url)
        for _ in range(3):
            phone.press()
        phone.until(lambda: TRAP in phone.text())
        phone.press()
        phone.check("problem")
        # The check itself must be able to fail.
        driver.execute_script("document.querySelector('label').remove()")
        assert "label" in dict(phone.violations())
        driver.get(server.url)

        phone.tab_to("textarea")
        phone.type("Typed before a reload")
        driver.refresh()
        phone.press()
        driver.back()
        driver.get(server.url)

        first_tab = driver.current_window_handle
        driver.switch_to.new_window()
        driver.get(server.url)
        phone.tab_to("textarea")
        phone.type(TRAP)
        phone.press()
        driver.switch_to.window(first_tab)
        phone.tab_to("textarea")
        phone.type("From the old tab")
        phone.press()
        assert "did not go to the assistant:\n\nFrom the old tab" in phone.text()

        server.kill()
        phone.tab_to("textarea")
        phone.type("Sent to a dead server", Keys.TAB, Keys.ENTER, Keys.ENTER)
        phone.until(lambda: "it is trying again" in phone.text())
        phone.check("offline")
        model.respond = lambda _: None
        server.start()
        phone.until(lambda: "taking longer" in phone.text())
        phone.check("waiting")
        model.respond = lambda _: completion("ANSWER: At last.")
        phone.until(lambda: "At last." in phone.text())
        assert phone.all("img") == []
    assert [row["reply"] for row in exported(querist, "turns")] == [
        "Typed before a reload",
        TRAP,
        "Sent to a dead server",
    ]


def test_the_study_works_behind_the_documented_proxy_and_without_scripts(querist, plain_browser, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    keys = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -keyout study.key -out study.crt"
    subprocess.run(["openssl", *keys.split()], cwd=tmp_path, check=True, capture_output=True)
    site = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/study.md").read_text(), re.DOTALL)[1]
    write_study(tmp_path)
    with Server(querist) as server:
        site = site.replace("443", f"127.0.0.1:{port}").replace("8080", str(server.port))
        folders = "".join(
            f"{name}_temp_path .;" for name in ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        )
        (tmp_path / "nginx.conf").write_text(
            f"daemon off; master_process off; user root root; pid nginx.pid; events {{}}\n"
            f"http {{ {folders} {site.replace('/etc/ssl/', '')} }}"
        )
        with subprocess.Popen(["nginx", "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"]) as proxy:
            try:
                assert wait_until((tmp_path / "nginx.pid").exists)
                driver = plain_browser.driver
                driver.get(f"https://127.0.0.1:{port}/study/?PROLIFIC_PID=worker")
                while not plain_browser.all("#code"):
                    page = plain_browser.all("html")
                    for box in plain_browser.all("textarea"):
                        box.send_keys("Red.")
                    plain_browser.all("button, noscript a")[0].click()
                    plain_browser.until(lambda old=page: plain_browser.all("html") not in [old, []])
                (cookie,) = driver.get_cookies()
                assert (cookie["secure"], cookie["path"]) == (True, "/study")
            finally:
                proxy.kill()
        assert Participant(server, "worker").open().status == 403
    assert [row["reply"] for row in exported(querist, "turns")] == ["Red."] * 4


def test_the_manuals_commands_run_and_their_tables_compile(querist, examples, tmp_path):
    manual = (ROOT / "docs/study.md").read_text().split("\n## ")[0]
    run_as_printed(querist, re.sub(r"^querist study serve.*\n", "", manual, flags=re.MULTILINE))
    tables = sorted((tmp_path / "rehearsal/analysis").glob("*.tex"))
    text = compiled(tmp_path, "".join(rf"\input{{{path}}}\clearpage" for path in tables))
    assert text.count("REHEARSAL") == len(tables) == 5
