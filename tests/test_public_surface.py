"""A program written against a release keeps working. Each release adds a list to tests/stored/, and none is edited."""

from public_surface import public_surface
from samples import ROOT


def test_nothing_that_was_released_has_gone(cli):
    lists = list((ROOT / "tests" / "stored").glob("public-*.txt"))
    released = {line for file in lists for line in file.read_text().splitlines()}
    assert lists and sorted(released - set(public_surface(lambda *arguments: cli(*arguments).out))) == []
