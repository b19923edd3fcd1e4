import pytest

from swashplate.common.errors import suggest


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("PEDAL_POSS", "PEDAL_POS"), ("pedal_poss", "PEDAL_POS"), ("EEC2.APS", "EEC2.APS1"), ("SAET", "seat")],
)
def test_the_nearest_name_is_offered_whatever_the_case_of_either(typed, meant):
    assert suggest(typed, ["PEDAL_POS", "EEC2.APS1", "seat"]) == f"Did you mean {meant}?"


def test_all_names_are_listed_as_they_are_spelt_if_none_is_near():
    assert suggest("horn", ["PEDAL_POS", "seat"]) == "Choose from: PEDAL_POS, seat."
