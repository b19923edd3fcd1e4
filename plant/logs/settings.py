"""The project file's `[log]` table: how a logger's channels become our signals."""

from itertools import pairwise
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, model_validator

from swashplate.common.settings import FileName, Settings, refuse_unknown_keys


def _rising(points: tuple[tuple[float, float], ...]) -> tuple[tuple[float, float], ...]:
    if len(points) < 2 or any(left[0] >= right[0] for left, right in pairwise(points)):
        raise ValueError("give at least two pairs [logged, ours], with the logged values rising")
    return points


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


Curve = Annotated[tuple[tuple[float, float], ...], AfterValidator(_rising)]
DbcFiles = Annotated[tuple[FileName, ...], BeforeValidator(_listed)]
TIME = "time_s"
LONGEST_DELAY_S = 1.0
_Delay = Annotated[float, Field(ge=-LONGEST_DELAY_S, le=LONGEST_DELAY_S)]


class Source(Settings):
    """signal = scale × (curve(channel) − minus_curve(minus)) + offset"""

    channel: Annotated[str, Field(min_length=1)] | None = None
    """The channel's name; `signal = "Name"` is short for this. If two channels share a name, write `MESSAGE.NAME`,
    or `GROUP.NAME` with an MDF file's group or device."""
    minus: Annotated[str, Field(min_length=1)] | None = None
    """A channel to subtract, such as the other line or the reverse coil."""
    unit: str | None = None
    """The channel's unit, where the file states none or a wrong one."""
    scale: float = 1.0
    """Applied after the curve. With a curve, or with a scale other than ±1 and no `unit`, the file's unit is not
    converted."""
    offset: float = 0.0
    """Added last."""
    curve: Curve | None = None
    """Pairs `[logged, ours]`, interpolated linearly and held beyond the ends. For coils, give the curve by which
    the ECU turns a command into a current."""
    minus_curve: Curve | None = None
    """The curve for `minus`, if it differs from `curve`."""
    not_available: tuple[float, ...] = ()
    """The logger's own codes for a missing value, such as `[-999]`."""
    delay_s: _Delay = 0.0
    """How late the logger records this channel."""
    value: float | None = None
    """A constant, in place of a channel."""

    @model_validator(mode="before")
    @classmethod
    def _from_a_name(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"channel": given}
        if not isinstance(given, dict):
            raise ValueError("give a channel's name in quotes, or a constant as { value = 1 }")
        refuse_unknown_keys(given, cls)
        return given

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if self.value is not None and self.model_fields_set != {"value"}:
            raise ValueError("a constant value takes no other key")
        if self.minus_curve and not (self.minus and self.curve):
            raise ValueError("minus_curve needs minus and curve")
        if self.scale == 0:
            raise ValueError("scale must not be 0")
        return self

    @property
    def takes_raw_numbers(self) -> bool:
        """A curve or a scale is the user's own conversion, so the file's unit is not converted as well."""
        return self.curve is not None or (abs(self.scale) != 1 and self.unit is None)


class LogSettings(Settings):
    """Any other key is the name of a signal."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Source] = Field(init=False)

    dbc: DbcFiles = ()
    """The DBC file for raw CAN, or a list of them."""
    synthetic: bool = False
    """Whether the logs come from a simulation."""
    command_delay_s: Annotated[float, Field(ge=0, le=LONGEST_DELAY_S)] = 0.0
    """How late the logger records the displacements' commands. `identify` fits it, so set it back to 0 for another
    logger."""

    @property
    def sources(self) -> dict[str, Source]:
        return self.__pydantic_extra__
