import os
from pathlib import Path

import pytest

NO_DATA = "the folder of public tables is absent"


@pytest.fixture(scope="session")
def data_folder():
    """The folder of public tables, which are not part of the project."""
    folder = os.environ.get("FOREST_TUNER_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip(f"{NO_DATA}: FOREST_TUNER_DATA is {folder or 'not set'}")
    return Path(folder)


@pytest.fixture(autouse=True)
def array_api_switch(request, monkeypatch):
    """scikit-learn skips its check of array API input unless this is set."""
    if "check_array_api" in request.node.name:
        monkeypatch.setenv("SCIPY_ARRAY_API", "1")


def fail_a_skip_in_ci(report):
    """CI has all that the tests need, so a skip there means that something is broken."""
    if os.environ.get("CI") == "true" and report.skipped and not hasattr(report, "wasxfail"):
        *_, reason = report.longrepr
        if NO_DATA not in reason:
            report.outcome, report.longrepr = "failed", f"No test may skip in CI. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_a_skip_in_ci((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_a_skip_in_ci((yield))
