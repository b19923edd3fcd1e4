import pytest

from swashplate import Chain
from swashplate.workflow.validation import last_comparison


@pytest.mark.parametrize("content", [b'{"mine": 1}', b"[1]", b"", b"\xff\xfe"])
def test_a_file_of_the_users_is_not_taken_for_a_comparison(tmp_path, content):
    (tmp_path / "comparison").mkdir()
    (tmp_path / "comparison/results.json").write_bytes(content)
    assert last_comparison(Chain("paper", tmp_path)) is None
