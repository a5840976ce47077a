"""Headless Chromium, and what a user sees in it."""

import io
import os
import shutil

import numpy as np
from PIL import Image
from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.wait import WebDriverWait

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
DRIVER = shutil.which("chromedriver")

_FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --force-color-profile=srgb"
)


class Browser:
    def __init__(self, size="1000,640"):
        options = webdriver.ChromeOptions()
        options.binary_location = CHROMIUM
        as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        for flag in (*_FLAGS.split(), f"--window-size={size}", *as_root):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
        self.driver = webdriver.Chrome(options, webdriver.ChromeService(DRIVER))

    def open(self, folder):
        self.driver.get((folder / "index.html").as_uri())
        self.wait(lambda: self.text("#caption") or self.text("#message"))

    def wait(self, condition):
        WebDriverWait(self.driver, 120, 0.02).until(lambda _: condition())

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def text(self, selector):
        return self.find(selector).get_property("textContent")

    def press(self, *keys):
        self._actions().send_keys(*keys).perform()

    def point(self, selector, x=0, y=0):
        """Moves the mouse to this far from an element's middle."""
        return self._actions().move_to_element_with_offset(self.find(selector), x, y)

    def screenshot(self, selector):
        png = io.BytesIO(self.find(selector).screenshot_as_png)
        return np.asarray(Image.open(png).convert("RGB"), int)

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def _actions(self):
        return ActionChains(self.driver, duration=0)
