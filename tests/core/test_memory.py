import pytest

from archclust.core import distances
from archclust.errors import InputError


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    limit = tmp_path / "memory.max"
    monkeypatch.setattr(distances, "_LIMIT_FILES", (limit, tmp_path / "absent"))
    limit.write_text("max\n")
    distances.require_matrix(4000, 128_000_000)
    limit.write_text("100000000\n")
    with pytest.raises(InputError, match=r"4,000 rows need 0\.1 GB"):
        distances.require_matrix(4000, 128_000_000)
