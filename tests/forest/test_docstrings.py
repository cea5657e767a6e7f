"""What `help()` shows of the names that the package exports."""

import doctest
import inspect
import re

import pytest

import forest

EXPORTED = {name: getattr(forest, name) for name in forest.__all__}
DEFINED = [name for name, value in EXPORTED.items() if inspect.isclass(value) or inspect.isfunction(value)]


@pytest.mark.parametrize("name", DEFINED)
def test_every_parameter_and_public_method_is_described(name):
    value = EXPORTED[name]
    assert value.__doc__
    if inspect.isclass(value) and issubclass(value, Exception):
        return
    entries = re.findall(r"^(\w[\w, ]*?)(?: : .*)?\n    \w*", inspect.getdoc(value), re.MULTILINE)
    described = {each for entry in entries for each in entry.split(", ")}
    assert set(inspect.signature(value).parameters) <= described
    for attribute, member in vars(value).items():
        if not attribute.startswith("_") and (inspect.isroutine(member) or isinstance(member, property)):
            assert inspect.getdoc(getattr(value, attribute)), attribute


@pytest.mark.parametrize("name", [name for name in DEFINED if hasattr(EXPORTED[name], "fit")])
def test_an_estimators_example_gives_what_it_shows(name):
    example = doctest.DocTestParser().get_doctest(EXPORTED[name].__doc__, {}, name, None, None)
    outcome = doctest.DocTestRunner().run(example)
    assert outcome.attempted and not outcome.failed
