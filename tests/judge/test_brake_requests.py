"""A request for a brake must come when it is needed, and only then."""

import pytest

from tests.judge.made_up import GOOD_STOP, STOP, judged, step, through


def test_a_descent_that_no_controller_can_hold_must_be_told_to_the_ecu_while_it_lasts(tractor):
    columns = {"slope_pct": step(10, 0, -70), "pump_rpm": step(11.5, 2200, 3500)}

    def breached(request):
        return judged(tractor, 10, 10, service_brake_request=request, **columns).breached

    assert breached(step(12, 0, 1)) == ()
    too_early, too_late, too_brief = step(0.5, 1, 0), step(25, 0, 1), step(12, 0, 1) - step(13, 0, 1)
    assert breached(0) == breached(too_early) == breached(too_late) == breached(too_brief) == ("unwarned",)


@pytest.mark.parametrize("request_", ["service_brake_request", "parking_brake_request"])
def test_a_request_that_is_always_on_fails_and_one_at_a_standstill_does_not(tractor, request_):
    assert judged(tractor, STOP, GOOD_STOP, **{request_: 1}).breached == ("needless_brake_s",)
    assert judged(tractor, 1, 1, **{request_: 1}).breached == ("needless_brake_s",)
    assert judged(tractor, STOP, GOOD_STOP, **{request_: step(12, 0, 1)}).needless_brake_s == 0


def test_the_parking_brake_is_not_for_a_stop_from_speed(tractor):
    assert judged(tractor, STOP, GOOD_STOP, parking_brake_request=step(10, 0, 1)).breached == ("needless_brake_s",)


@pytest.mark.parametrize(
    ("speed", "columns"),
    [
        (through((9, 8), (10, 9)), {}),
        (8, {"pump_rpm": step(10, 2200, 3000)}),
        (8, {"sensed_motor_rpm": step(10, 1600, 3000)}),
        (8, {"slope_pct": step(10, 0, -70)}),
    ],
)
def test_the_service_brake_may_be_asked_for_at_any_sign_of_a_runaway(tractor, speed, columns):
    assert judged(tractor, 8, speed, service_brake_request=step(10, 0, 1), **columns).needless_brake_s == 0
