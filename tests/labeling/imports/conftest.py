import pytest


@pytest.fixture
def file(tmp_path):
    def write(data, name="file.csv"):
        (tmp_path / name).write_bytes(data.encode() if isinstance(data, str) else data)
        return [tmp_path / name]

    return write
