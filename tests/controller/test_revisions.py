"""A stored design is kept until its method's `REVISION` rises, so no method may change without that."""

import json

import pytest

from tests.controller import golden


@pytest.mark.parametrize("method", golden.METHODS)
def test_a_method_gives_the_design_that_was_recorded_for_its_revision(method):
    module, *_ = golden.METHODS[method]
    recorded = json.loads(golden.RECORD.read_text())[method]
    assert recorded["revision"] == module.REVISION, f"{method} has a new revision. Run `{golden.COMMAND}`."
    changed = golden.changes(method, recorded["figures"], golden.figures_of(method))
    assert not changed, golden.demand_to_raise(method, changed)
