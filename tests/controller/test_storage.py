import json

import pytest

from swashplate import SwashplateError
from swashplate.controller.laws.pi import PiDesign
from swashplate.controller.storage import design_json, load_design
from swashplate.workflow.designing.plans import PLANS


def test_every_design_is_stored_again_unchanged(quick_forwarder):
    for (_, name), entry in quick_forwarder.whole.design_entries.items():
        path = entry.folder / f"controllers/{name}.json"
        assert design_json(load_design(path, PLANS["vehicle"][name].kind)) == path.read_text()


@pytest.mark.parametrize(
    ("content", "words"), [({"format_version": 99}, "needs a newer Swashplate"), ({"format_version": 2}, "damaged")]
)
def test_a_later_or_damaged_design_is_refused(tmp_path, content, words):
    (tmp_path / "pi.json").write_text(json.dumps(content))
    with pytest.raises(SwashplateError, match=words):
        load_design(tmp_path / "pi.json", PiDesign)
