"""The project file's `[can]` table."""

from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, model_validator

from swashplate.common.errors import suggest
from swashplate.common.settings import Settings
from swashplate.plant.logs.settings import DbcFiles, Source

TSC1_PERIODS_MS = (1000, 750, 500, 250, 100, 50, 20, 10)  # by their code
_Address = Annotated[int, Field(ge=0, le=253)]


class MessageSettings(Settings):
    """What the user's DBC leaves open of one message."""

    address: _Address | None = None  # of the other node, where the DBC has 0xFE
    cycle_ms: Annotated[int, Field(ge=5, le=10_000)] | None = None
    constants: dict[str, float] = Field(default_factory=dict)  # its other signals, if the node sends it

    @model_validator(mode="before")
    @classmethod
    def _names_its_keys(cls, given: Any) -> Any:
        for key in given.keys() - cls.model_fields.keys() if isinstance(given, dict) else ():
            raise ValueError(f"{key} is not a known key. {suggest(key, cls.model_fields).rstrip('.')}")
        return given


class CanSettings(Settings):
    """Any other key is the name of a signal."""

    model_config = ConfigDict(extra="allow")
    __pydantic_extra__: dict[str, Source] = Field(init=False)

    bitrate: Literal[125_000, 250_000, 500_000, 1_000_000] = 250_000
    address: _Address = 3  # J1939's for the first transmission
    engine_address: _Address = 0
    controls_address: _Address = 49
    sensors_address: _Address = 52
    tool_address: _Address = 249
    identity_number: Annotated[int, Field(ge=0, lt=2**21)] = 0
    manufacturer_code: Annotated[int, Field(ge=0, lt=2**11)] = 0
    first_pgn: Annotated[int, Field(ge=0xFF00, le=0xFFE0)] = 0xFF80
    tsc1_period_ms: Literal[10, 20, 50, 100] = 10
    tsc1_purpose: Annotated[int, Field(ge=0, le=31)] = 0
    tsc1_priority: Annotated[int, Field(ge=0, le=3)] = 2
    tsc1_conditions: Annotated[int, Field(ge=0, le=3)] = 2
    xcp_write: bool = False
    dbc: DbcFiles = ()
    messages: dict[str, MessageSettings] = Field(default_factory=dict)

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
