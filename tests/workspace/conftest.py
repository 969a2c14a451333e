from tests.panels.conftest import drive  # noqa: F401
