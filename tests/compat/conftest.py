import pytest

from tests.compat.tea import plant


@pytest.fixture
def page(engine, site):
    return plant(engine, site)
