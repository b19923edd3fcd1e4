from dataclasses import replace

from swashplate.codegen.c_text import hand_written
from swashplate.codegen.controllers.library import generate
from swashplate.workflow.release.evidence import Check, Summary, evidence_text, fingerprints


def not_checked(library, checked, **scope):
    check = Check(title="T", tool="t", projects=["p"], result="r", files=fingerprints(checked), **scope)
    return evidence_text(library, Summary(checks=[check])).partition("**Not checked:** ")[2].strip()


def test_a_release_names_the_files_that_a_check_has_not_seen_whatever_the_project_is_called(quick):
    laws = quick.designs.laws
    retuned = generate("other", replace(quick.designs, laws=laws | {"pi": replace(laws["pi"], kp=0.06)}))
    assert not_checked(generate("other", quick.designs), quick.library) == ""
    assert not_checked(retuned, quick.library) == "`other_pi_parameters.c`."
    assert not_checked(retuned, quick.library, safety_only=True) == ""


def test_safety_code_that_has_changed_since_is_not_vouched_for(quick, monkeypatch):
    checked = quick.library

    def edited(folder, *names):
        files = hand_written(folder, *names)
        return {name: text.replace("a < b", "b < a") for name, text in files.items()}

    monkeypatch.setattr("swashplate.codegen.controllers.stack.hand_written", edited)
    assert not_checked(generate("quick", quick.designs), checked, safety_only=True) == "`quick_scalar.h`."
