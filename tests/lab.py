"""JupyterLab in headless Chromium, worked as a person works it."""

import contextlib
import json
import os
import shutil
from urllib.parse import unquote

from client import TIMEOUT
from selenium import webdriver
from selenium.common import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait
from server import serve

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")

# Neither the browser nor JupyterLab is to reach beyond this machine.
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-dev-shm-usage",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--window-size=1100,1600",
]
LAB_FLAGS = [
    "--LabApp.extension_manager=readonly",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    "docmanager-extension/plugin": {"renameUntitledFileOnSave": False},
}


class Lab:
    def __init__(self, browser):
        self.browser = browser

    def until(self, condition):
        ignored = [StaleElementReferenceException]
        return WebDriverWait(self.browser, TIMEOUT, 0.1, ignored).until(lambda _: condition())

    def find(self, selector, text="", within=None):
        """Wait for a visible element that holds some text."""

        def found():
            candidates = (within or self.browser).find_elements(By.CSS_SELECTOR, selector)
            return next((e for e in candidates if e.is_displayed() and text in e.text), None)

        return self.until(found)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def write(self, code):
        """Put code into the notebook's last cell, as pasting does, and return that cell."""
        cell = self.last_cell()
        self.find(".cm-content", within=cell).click()
        self.browser.execute_cdp_cmd("Input.insertText", {"text": code})
        return cell

    def run(self, code=""):
        """Add code to the last cell, start it, and return that cell."""
        cell = self.write(code) if code else self.last_cell()
        self.browser.switch_to.active_element.send_keys(Keys.SHIFT, Keys.ENTER)
        self.until(lambda: self.last_cell() != cell)
        return cell

    def last_cell(self):
        return self.browser.find_elements(By.CSS_SELECTOR, ".jp-CodeCell")[-1]

    def output(self, cell, text):
        return self.find(".jp-OutputArea-output", text, cell)

    def click_tool(self, command):
        self.find(f'.jp-NotebookPanel-toolbar [data-command="{command}"]').click()

    def choose(self, *items):
        """Follow a path through the menus."""
        self.find(".lm-MenuBar-item", items[0]).click()
        for item in items[1:]:
            self.find(".lm-Menu-item", item).click()

    def slide(self, cell, value):
        """Type a value beside a cell's slider."""
        readout = self.find(".widget-readout", within=cell)
        readout.click()
        readout.send_keys(Keys.CONTROL, "a")
        readout.send_keys(str(value), Keys.ENTER)

    def drawn(self, cell, text):
        """Wait for a picture that is an SVG with some text."""
        script = "return [...arguments[0].querySelectorAll('img')].map(image => image.src).join()"
        self.until(lambda: f">{text}<" in unquote(self.browser.execute_script(script, cell)))

    def await_idle(self):
        self.find('.jp-Notebook-ExecutionIndicator[data-status="idle"]')


@contextlib.contextmanager
def open_lab(folder):
    for plugin, settings in SETTINGS.items():
        file = folder / f"lab/user-settings/@jupyterlab/{plugin}.jupyterlab-settings"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(json.dumps(settings))
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    sandbox = ["--no-sandbox"] if os.geteuid() == 0 else []  # it cannot run as root
    for flag in *CHROMIUM_FLAGS, *sandbox, f"--user-data-dir={folder / 'chromium'}":
        options.add_argument(flag)
    with (
        serve("jupyterlab", folder, *LAB_FLAGS) as server,
        webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser,
    ):
        try:
            browser.get(server.url("lab"))
            yield Lab(browser)
        finally:
            browser.save_screenshot(folder / "last.png")
