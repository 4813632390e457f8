import pytest

from .repository import Repository


@pytest.fixture
def repository(project):
    return Repository(project)
