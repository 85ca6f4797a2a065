"""Settings: flags, then SITESIFT_* variables, then one TOML file, then the defaults."""

import os
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    IPvAnyNetwork,
    SecretStr,
    ValidationError,
)

from sitesift.errors import SitesiftError

PREFIX = "SITESIFT_"


def _split_commas(value: Any) -> Any:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Location = Annotated[Path, AfterValidator(lambda path: path.expanduser().absolute())]


class Settings(BaseModel):
    """Each is described in docs/settings.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    home: Location = user_data_path("sitesift")
    database_url: SecretStr | None = None

    allow_address: Annotated[tuple[IPvAnyNetwork, ...], BeforeValidator(_split_commas)] = ()
    resolver: Annotated[tuple[str, ...], BeforeValidator(_split_commas)] = ()
    proxy: SecretStr | None = None
    browser: Location | None = None
    sandbox: bool = True
    robots: bool = False
    deadline: float = Field(30, ge=1, le=600)
    host_delay: float = Field(0.5, ge=0, le=3600)
    retries: int = Field(2, ge=0, le=10)
    tabs: int | None = Field(None, ge=1, le=256)

    device: Literal["auto", "cpu", "cuda"] = "auto"
    ocr_dir: Location | None = None
    full_ocr: bool = False

    @property
    def tab_count(self) -> int:
        """A tab mostly waits, so a core can serve several."""
        return self.tabs or min(4 * cores(), 24)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag that is None or an empty tuple was not given."""
    given = {
        name: value for name in Settings.model_fields if (value := os.environ.get(PREFIX + name.upper()))
    }
    given |= {name: value for name, value in flags.items() if value not in (None, ())}
    if config is None:
        default = _validate({"home": given["home"]} if "home" in given else {}).home / "sitesift.toml"
        config = default if default.exists() else None
    return _validate((_read_file(config) if config else {}) | given)


def _read_file(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise SitesiftError(f"cannot read the settings in {path} as UTF-8 TOML: {error}") from error
    return {name.replace("-", "_"): value for name, value in table.items()}


def _validate(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        # The values stay out of the message, since some hold passwords.
        faults = [
            f"{fault['loc'][0]}: {'no such setting' if fault['type'] == 'extra_forbidden' else fault['msg']}"
            for fault in error.errors()
        ]
        raise SitesiftError("bad setting " + "; ".join(faults)) from None
