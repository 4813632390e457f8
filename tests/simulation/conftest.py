import pytest

from pytest_recjudge.simulation import fit_behavior, simulate

from . import world


@pytest.fixture(scope="package")
def root(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulation")
    (folder / "golden/rubrics").mkdir(parents=True)
    (folder / "golden/rubrics/taste.toml").write_text(world.RUBRIC)
    return folder


@pytest.fixture(scope="package")
def played(root):
    return simulate(world.users(500), world.exploring, model=world.TRUTH, rounds=8, root=root)


@pytest.fixture(scope="package")
def log(played):
    return world.as_logged(played)


@pytest.fixture(scope="package")
def model(log, root):
    return fit_behavior(log, appeal="taste", holdout=0.2, root=root)


@pytest.fixture
def failure():
    """The gate of an assertion that must fail."""

    def gate_of(assertion, *arguments, **options):
        with pytest.raises(AssertionError) as caught:
            assertion(*arguments, **options)
        return caught.value.gate

    return gate_of
