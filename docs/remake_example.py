"""Remake the example report and its screenshot. Needs the `test` extra, and Chromium on PATH."""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import tuner

PROJECT = Path(__file__).resolve().parent.parent
REPORT = PROJECT / "reports/example/report.html"
SCREENSHOT = PROJECT / "docs/screenshot.png"


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium and put it on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        tuner.tune(PROJECT / "configs/breast_cancer.yaml", out=folder)
        REPORT.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / "report.html", REPORT)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1280, "height": 800})
        page.goto(REPORT.as_uri())
        # Down to the end of the first section, so that a chart shows below the verdict.
        bottom = page.evaluate("document.querySelector('section').getBoundingClientRect().bottom")
        page.screenshot(path=SCREENSHOT, full_page=True, clip={"x": 0, "y": 0, "width": 1280, "height": bottom + 24})


if __name__ == "__main__":
    main()
