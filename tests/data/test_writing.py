import resource

import pytest

from rrbayes.data.writing import write_together


def test_a_full_disk_is_named_and_leaves_the_old_set(tmp_path):
    table, report = tmp_path / "table.csv", tmp_path / "report.html"
    table.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match=r"too large.*/report\.html'"):
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            write_together({table: "new", report: "x" * 2000})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"table.csv": "old"}


def test_a_folder_in_the_way_leaves_no_half_set(tmp_path):
    (tmp_path / "second").mkdir()
    with pytest.raises(IsADirectoryError, match="second"):
        write_together({tmp_path / "first": "a", tmp_path / "second": "b"})
    assert [path.name for path in tmp_path.iterdir()] == ["second"]
