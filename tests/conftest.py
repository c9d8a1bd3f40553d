from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Find a file of the public data that sits beside the checkout, or skip."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"../shared/{name} is absent; that data is not part of the project")
        return SHARED / name

    return find
