"""Remake the example report and its screenshot. Needs Chromium on PATH."""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import tuner

PROJECT = Path(__file__).resolve().parent.parent
REPORT = PROJECT / "reports/example/report.html"
SCREENSHOT = PROJECT / "docs/screenshot.png"


def main() -> None:
    chromium = shutil.which("chromium") or sys.exit("Install Chromium and put it on PATH.")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        print(tuner.tune(PROJECT / "configs/breast_cancer.yaml", out=folder))
        REPORT.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(folder / "report.html", REPORT)
        # Chromium refuses to start as root with its sandbox on.
        flags = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
        flags += ["--headless", "--disable-background-networking", "--hide-scrollbars", "--window-size=1280,900"]
        flags += [f"--user-data-dir={scratch}/profile", f"--screenshot={SCREENSHOT}"]
        subprocess.run([chromium, *flags, REPORT.as_uri()], check=True, capture_output=True)


if __name__ == "__main__":
    main()
