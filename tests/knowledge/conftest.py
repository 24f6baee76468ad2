import pytest

from accounts.models import Scope


@pytest.fixture
def owner(kaiwu):
    return kaiwu.customer(scopes=Scope.values, rate=100_000)
