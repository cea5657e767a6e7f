"""Runs browser/report.test.js on real reports. It uses Puppeteer, as Playwright cannot drive Debian's Firefox."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from tuner.compare import compare

TESTS = Path(__file__).parent / "browser"
PROGRAMS = {"chrome": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}


@pytest.mark.parametrize("browser", PROGRAMS)
def test_in_a_browser(browser, two_classes, many_classes, drifting, hostile_names, tmp_path):
    program = next(filter(None, map(shutil.which, PROGRAMS[browser])), None)
    if program is None:
        pytest.skip(f"{PROGRAMS[browser][0]} is not on PATH")
    if not (shutil.which("node") and (TESTS / "node_modules").is_dir()):
        pytest.skip(f"needs Node.js, and: npm install --prefix {TESTS}")
    runs = {"twoClasses": two_classes, "manyClasses": many_classes, "drifting": drifting}
    given = {
        "browser": browser,
        "program": program,
        "runs": {name: str(folder) for name, folder in runs.items()},
        "comparison": str(compare(two_classes, two_classes).write_html(tmp_path / "comparison.html")),
        "downloads": str(tmp_path),
        "hostileNames": hostile_names,
    }
    command = ["node", "--test-reporter=spec", TESTS / "report.test.js"]
    result = subprocess.run(command, env=os.environ | {"GIVEN": json.dumps(given)}, capture_output=True, text=True)
    print(result.stdout, result.stderr)
    assert result.returncode == 0
