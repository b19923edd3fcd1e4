"""The project file's `[can]` table."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from swashplate.common.errors import suggest
from swashplate.common.settings import Settings, refuse_unknown_keys
from swashplate.plant.logs.settings import DbcFiles, Source

TSC1_PERIODS_MS = (1000, 750, 500, 250, 100, 50, 20, 10)  # by their code
_Address = Annotated[int, Field(ge=0, le=253)]


class MessageSettings(Settings):
    """What the user's DBC leaves open of one message."""

    address: _Address | None = None
    """The other node's address, where the DBC has 0xFE."""
    cycle_ms: Annotated[int, Field(ge=5, le=10_000)] | None = None
    """The message's cycle time, where the DBC states none."""
    constants: dict[str, float] = Field(default_factory=dict)
    """The values of its other signals, if the node sends it."""

    @model_validator(mode="before")
    @classmethod
    def _names_its_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            refuse_unknown_keys(given, cls)
        return given


class CanSettings(Settings):
    """Any other key is the name of a signal."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Source] = Field(init=False)

    bitrate: Literal[125_000, 250_000, 500_000, 1_000_000] = 250_000
    """In bit/s."""
    address: _Address = 3
    """The node's address; 3 is J1939's for the first transmission. Many engines take TSC1 from one address only."""
    engine_address: _Address = 0
    """The engine's address. Messages from other addresses are ignored."""
    controls_address: _Address = 49
    """The address that sends the pedals and switches."""
    sensors_address: _Address = 52
    """The address that sends the sensors' readings."""
    tool_address: _Address = 249
    """The calibration tool's address."""
    identity_number: Annotated[int, Field(ge=0, lt=2**21)] = 0
    """That field of the node's J1939 NAME."""
    manufacturer_code: Annotated[int, Field(ge=0, lt=2**11)] = 0
    """That field of the node's J1939 NAME."""
    first_pgn: Annotated[int, Field(ge=0xFF00, le=0xFFE0)] = 0xFF80
    """The node's own messages take about a dozen PGNs from here. The default is 0xFF80."""
    tsc1_period_ms: Literal[10, 20, 50, 100] = 10
    """The period of the engine request."""
    tsc1_purpose: Annotated[int, Field(ge=0, le=31)] = 0
    """TSC1's control purpose, as the engine's maker requires. 31 means temporary control, which an engine ends by
    itself."""
    tsc1_priority: Annotated[int, Field(ge=0, le=3)] = 2
    """TSC1's override control mode priority."""
    tsc1_conditions: Annotated[int, Field(ge=0, le=3)] = 2
    """TSC1's requested speed control conditions."""
    xcp_write: bool = False
    """Lets a tool change the tuning without the service switch."""
    dbc: DbcFiles = ()
    """Your DBC file, or a list of them."""
    messages: dict[str, MessageSettings] = Field(default_factory=dict)
    """For each message by name, what your DBC does not state: see below."""

    @property
    def sources(self) -> dict[str, Source]:
        return self.__pydantic_extra__

    @model_validator(mode="before")
    @classmethod
    def _names_its_keys(cls, given: Any) -> Any:
        """No signal takes a bare number, so such a key is a misspelt setting."""
        for key, value in given.items() if isinstance(given, dict) else ():
            if key not in cls.model_fields and isinstance(value, int | float):
                constant = "A signal's constant is written as { value = 1 }"
                raise ValueError(f"{key} is not a known key. {suggest(key, cls.model_fields)} {constant}")
        return given

    @model_validator(mode="after")
    def _has_its_address_to_itself(self) -> Self:
        for key in ("engine_address", "controls_address", "sensors_address", "tool_address"):
            if getattr(self, key) == self.address:
                raise ValueError(f"address and {key} are both {self.address}, and each node needs its own")
        return self
