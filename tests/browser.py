"""Opens HTML reports in headless Chromium."""

import os
import shutil
from pathlib import Path

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = ["--headless", "--window-size=1440,1000", "--disable-gpu", "--disable-quic",
         "--disable-background-networking", "--disable-component-update", "--disable-sync",
         "--disable-dev-shm-usage", "--no-first-run"]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        # Chromium refuses to start as root with its sandbox.
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service(DRIVER), options=options)

    def open(self, path, fragment=""):
        self.driver.get("about:blank")
        self.driver.get(Path(path).resolve().as_uri() + fragment)

    def evaluate(self, expression, *arguments):
        return self.driver.execute_script(f"return {expression}", *arguments)

    def settle(self):
        """The page draws on an event that follows the change of its URL."""
        WebDriverWait(self.driver, 30, poll_frequency=0.02).until(
            lambda _: self.evaluate("document.body.dataset.drawn === location.hash"))

    def texts(self, selector):
        return self.evaluate(
            "[...document.querySelectorAll(arguments[0])].map(each => each.textContent)", selector)

    def text(self, selector):
        (text,) = self.texts(selector)
        return text

    def click(self, selector, text=""):
        index = next(i for i, each in enumerate(self.texts(selector)) if text in each)
        self.driver.find_elements(By.CSS_SELECTOR, selector)[index].click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.driver.switch_to.active_element.send_keys(key)
            self.settle()

    def complaints(self):
        """What the console has said since the last call, and what the page has fetched."""
        return self.driver.get_log("browser") + self.evaluate(
            "performance.getEntriesByType('resource').map(each => each.name)")
