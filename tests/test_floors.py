import re
import tomllib
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]


def test_the_oldest_version_that_a_user_can_install_is_the_one_that_is_tested():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [lines for name, lines in project["optional-dependencies"].items() if name != "dev"]
    # The lock lists a package's older version first, where an older Python needs one.
    locked = dict(reversed(re.findall(r"^([\w.-]+)==(\S+)", (ROOT / "requirements.txt").read_text(), re.M)))
    needs = [Requirement(line) for lines in [project["dependencies"], *extras] for line in lines]
    floors = {need.name: each.version for need in needs for each in need.specifier if each.operator != "<"}
    assert floors == {need.name: locked[need.name] for need in needs}
