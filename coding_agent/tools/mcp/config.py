"""One entry of `mcpServers`."""

import os
import re
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Annotated, Literal, Self, cast

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError, ValidationInfo, model_validator

from coding_agent.core.errors import UsageError
from coding_agent.core.messages import Json
from coding_agent.guard.credentials import is_secret_setting
from coding_agent.tools.base import named

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>\w+)(?::-(?P<default>[^}]*))?\}")
_PROJECT_VARIABLES = ("workspaceFolder", "workspaceRoot", "CLAUDE_PROJECT_DIR", "CODING_AGENT_PROJECT_DIR")
_MIN_SECRET_LENGTH = 8


def _expand(text: str, info: ValidationInfo) -> str:
    """Fill in variables, which include the names that editors and other agents have for the project and the home."""
    project = cast(Path, info.context)
    variables = os.environ | dict.fromkeys(_PROJECT_VARIABLES, str(project))
    variables |= {"workspaceFolderBasename": project.name, "userHome": str(Path.home()), "pathSeparator": "/"}

    def value(match: re.Match[str]) -> str:
        name, default = match["name"], match["default"]
        if default is None and name not in variables:
            raise ValueError(f"the variable {name} is not set")
        return variables.get(name) or default or ""

    if text == "~" or text.startswith("~/"):
        text = "${userHome}" + text[1:]
    return _VARIABLE.sub(value, text)


Expanded = Annotated[str, AfterValidator(_expand)]


class ServerConfig(BaseModel):
    """Other programs read the same entries, so unknown keys are left alone."""

    model_config = ConfigDict(frozen=True, coerce_numbers_to_str=True)

    type: Literal["stdio", "http", "streamable-http", "streamableHttp", "sse"] | None = None
    command: Expanded = ""
    args: list[Expanded] = []
    env: dict[str, Expanded] = {}
    cwd: Expanded = "."
    url: Expanded = Field("", validation_alias=named("url httpUrl serverUrl"))
    headers: dict[str, Expanded] = {}
    include_tools: list[str] | None = Field(None, alias="includeTools")
    exclude_tools: list[str] = Field([], alias="excludeTools")
    timeout: float = Field(120, gt=0, allow_inf_nan=False)
    startup_timeout: float = Field(30, gt=0, allow_inf_nan=False, alias="startupTimeout")

    @model_validator(mode="after")
    def _has_one_address(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("give either a command or a url")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise ValueError("the url must start with http:// or https://")
        return self

    def wants(self, tool: str) -> bool:
        included = self.include_tools is None or any(fnmatchcase(tool, glob) for glob in self.include_tools)
        return included and not any(fnmatchcase(tool, glob) for glob in self.exclude_tools)

    @property
    def secrets(self) -> set[str]:
        """The keys that the server is given, and might repeat."""
        values = [value for name, value in (self.env | self.headers).items() if is_secret_setting(name, value)]
        return {word for value in values for word in value.split() if len(word) >= _MIN_SECRET_LENGTH}


def parse_config(entry: Json, project: Path) -> ServerConfig:
    try:
        return ServerConfig.model_validate(entry, context=project)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"])) or "its entry"
        raise UsageError(f"{where} is wrong: {problem['msg'].removeprefix('Value error, ')}.") from None
