"""Hardware that the plant describes, and that no controller is designed or generated for."""

from collections.abc import Callable

from swashplate.common.errors import SwashplateError
from swashplate.plant.vehicle.data_sheet import DataSheet

_REFUSED: dict[str, Callable[[DataSheet], bool]] = {
    'swash.control = "force" with sensors.pressure = false and sensors.direction = false cannot be made safe: on a '
    "hill such a pump stays in neutral under a small command, and the roll-back then reads as the crawl that was asked "
    "for. Fit either sensor.": lambda sheet: (
        sheet.swash.control == "force" and not sheet.sensors.pressure and not sheet.sensors.direction
    ),
}


def check_driven(sheet: DataSheet) -> None:
    for reason, applies in _REFUSED.items():
        if applies(sheet):
            raise SwashplateError(reason)
