"""What the bodies of all games share."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from plyforge.web import limits


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)


class ResponseBody(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)


class ErrorBody(ResponseBody):
    detail: str
    """The cause and, if there is one, the fix."""
    message: str
    """The same for a GUI's user, naming no field."""


class Seeded(RequestBody):
    seed: Annotated[int, Field(ge=0, lt=2**53)] | None = None
    """With a seed and no time limit, the same request gets the same response."""


class AgentChoice(Seeded):
    agent: Annotated[str, Field(max_length=300)] = "best"
    """A built-in agent's bare name, or `run:NAME` for a run's latest checkpoint."""


Seconds = Annotated[float, Field(ge=0.001, le=limits.LONGEST_SEARCH)]

LONGEST_TEXT = 2000
Text = Annotated[str, Field(max_length=LONGEST_TEXT)]
