"""Settings: flags, then SITESIFT_* variables, then one TOML file, then the defaults."""

import io
import logging
import os
import re
import tomllib
from collections.abc import Mapping
from functools import cache
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainValidator,
    SecretStr,
    ValidationError,
    ValidationInfo,
)

from sitesift.errors import SitesiftError
from sitesift.textfiles import open_input, path_in, read_lines

logger = logging.getLogger(__name__)

PREFIX = "SITESIFT_"
CONFIG_VARIABLE = PREFIX + "CONFIG"
SECRETS = ("database_url", "broker_url", "console_password", "export_token", "proxy")
MAX_FILE_BYTES = 256 * 1024
LEARN_AFTER = 500
# A browser's main thread does about a sixth of the work of a visit.
CORES_PER_CRAWLER = 6
# Of the whole machine's memory, so the models' share is in it.
BYTES_PER_BUSY_TAB = 350 * 2**20
MEMORY_LIMITS = (Path("/sys/fs/cgroup/memory.max"), Path("/sys/fs/cgroup/memory/memory.limit_in_bytes"))
_BACKSLASHES = "A backslash between double quotes starts an escape: write / instead"


def _split_commas(value: Any) -> list[str]:
    parts = value if isinstance(value, list | tuple) else [value]
    return [word for part in parts for word in str(part).replace(",", " ").split()]


def _network(text: str) -> IPv4Network | IPv6Network:
    """127.0.0.1/8 is read as `ip address` means it: the range that holds that address."""
    try:
        return ip_network(text, strict=False)
    except ValueError:
        raise ValueError("expected an IP address, or a range such as 10.0.0.0/8") from None


def _location(path: Path, info: ValidationInfo) -> Path:
    """The context names the file that each setting came from, if any."""
    if re.match(r"[A-Za-z]:[\\/\x00-\x1f]|\\\\", str(path)):
        raise ValueError("that is a Windows path; give the one that Linux knows it by, such as /mnt/c/...")
    if re.search(r"[\x00-\x1f]", str(path)):
        raise ValueError(f"it holds a control character. {_BACKSLASHES}")
    file = (info.context or {}).get(info.field_name)
    if file and not str(path).startswith("~"):
        return path_in(str(file), str(path))
    try:
        return path.expanduser().absolute()
    except RuntimeError:
        raise ValueError("there is no such user's home folder") from None


def _unambiguous(url: SecretStr) -> SecretStr:
    """The end of such a password would be taken for the host, and so be sent to DNS and shown in errors."""
    if re.search(r"://[^:/]*:[^@]*@(?![^@]*\?\w+=)[^@]*@", url.get_secret_value()):
        raise ValueError("write an @ in the password as %40")
    return url


def _redis(url: SecretStr) -> SecretStr:
    parts = re.fullmatch(
        r"rediss?://([^]@/?#[]*@)?([\w.-]+|\[[\da-fA-F:]+\])(:(?P<port>\d{1,5}))?(/\d*)?(\?ssl_[^@]*)?",
        url.get_secret_value(),
    )
    if not parts or int(parts["port"] or 0) >= 2**16:
        raise ValueError(
            "expected redis://:password@host:6379/0, with any @ / ? # [ or ] in the password escaped"
        )
    return url


Location = Annotated[Path, AfterValidator(_location)]
Network = Annotated[IPv4Network | IPv6Network, PlainValidator(_network)]


class Settings(BaseModel):
    """Each is described in docs/settings.md."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    home: Location = user_data_path("sitesift")
    database_url: Annotated[SecretStr, AfterValidator(_unambiguous)] | None = None
    broker_url: Annotated[SecretStr, AfterValidator(_redis)] | None = None
    console_password: SecretStr | None = Field(default=None, min_length=8)
    export_token: SecretStr | None = Field(default=None, min_length=16)
    log_format: Literal["text", "json"] = "text"
    rescan_days: float | None = Field(default=None, gt=0, le=36_500)
    purge_days: float | None = Field(default=None, gt=0, le=36_500)

    allow_address: Annotated[tuple[Network, ...], BeforeValidator(_split_commas)] = ()
    resolver: Annotated[tuple[str, ...], BeforeValidator(_split_commas)] = ()
    proxy: SecretStr | None = None
    browser: Location | None = None
    sandbox: bool = True
    robots: bool = False
    deadline: float = Field(default=30, ge=1, le=600)
    host_delay: float = Field(default=0.5, ge=0, le=3600)
    retries: int = Field(default=2, ge=0, le=10)
    tabs: int | None = Field(default=None, ge=1, le=256)

    device: Literal["auto", "cpu", "cuda"] = "auto"
    analysers: int | None = Field(default=None, ge=1, le=64)
    model: Location | None = None
    ocr_dir: Location | None = None
    full_ocr: bool = False
    learn_after: int = Field(default=LEARN_AFTER, ge=1, le=10**9)

    @property
    def busy_tabs(self) -> int:
        """In each crawler. Even on a quick site a tab mostly waits, so a core can serve several."""
        return self.tabs or max(2, min(4 * min(cores(), CORES_PER_CRAWLER), memory() // BYTES_PER_BUSY_TAB))

    @property
    def open_tabs(self) -> int:
        """The others are blank, and wait for a server that is slow to answer."""
        return self.tabs or 3 * self.busy_tabs


@cache
def memory() -> int:
    """The bytes that this process may use, a container's limit included."""
    limits = [path.read_text().strip() for path in MEMORY_LIMITS if path.exists()]
    total = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    return min([total, *(int(limit) for limit in limits if limit != "max")])


@cache
def cores() -> int:
    """Those that this process may use, a container's quota included."""
    from joblib import cpu_count  # It imports NumPy, which most commands do without.

    return int(cpu_count())


class _Given(NamedTuple):
    value: Any
    origin: str | Path


def load_settings(config: Path | None = None, **flags: Any) -> Settings:
    """A flag that is None or an empty tuple was not given, and nor was an empty variable."""
    given = _read_variables() | {
        name: _Given(value, "--" + name.replace("_", "-"))
        for name, value in flags.items()
        if value not in (None, ())
    }
    if config := config or _default_file(given):
        given = _read_file(config) | given
    return _validate(given)


def _read_variables() -> dict[str, _Given]:
    names = {PREFIX + name.upper(): name for name in Settings.model_fields}
    variables = {key: value for key, value in os.environ.items() if key.startswith(PREFIX) and value}
    for key in sorted(variables.keys() - names.keys() - {CONFIG_VARIABLE}):
        logger.warning("%s is not a setting, and is ignored", key)
    return {names[key]: _Given(value, key) for key, value in variables.items() if key in names}


def _default_file(given: dict[str, _Given]) -> Path | None:
    if named := os.environ.get(CONFIG_VARIABLE):
        return Path(named)
    path = _validate({"home": given["home"]} if "home" in given else {}).home / "sitesift.toml"
    return path if path.exists() else None


def _read_file(path: Path) -> dict[str, _Given]:
    with open_input(str(path)) as stream:
        if stream.seek(0, io.SEEK_END) > MAX_FILE_BYTES:
            raise SitesiftError(f"the settings file {path} is over {MAX_FILE_BYTES >> 10} KB")
        text = "\n".join(read_lines(stream, str(path)))
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        advice = f". {_BACKSLASHES}" if re.search("hex value|Unescaped|Escaped", str(error)) else ""
        raise SitesiftError(f"cannot read the settings in {path} as TOML: {error}{advice}") from None
    return {name.replace("-", "_"): _Given(value, path) for name, value in table.items()}


def _validate(given: dict[str, _Given]) -> Settings:
    files = {name: each.origin for name, each in given.items() if isinstance(each.origin, Path)}
    try:
        return Settings.model_validate({name: each.value for name, each in given.items()}, context=files)
    except ValidationError as error:
        raise SitesiftError("; ".join(_describe(fault, given) for fault in error.errors())) from None


def _describe(fault: Mapping[str, Any], given: dict[str, _Given]) -> str:
    name, value = fault["loc"][0], fault["input"]
    subject = f"bad setting {name} (from {given[name].origin})"
    if fault["type"] == "extra_forbidden":
        return f"{subject}: no such setting"
    cause = fault["msg"].removeprefix("Value error, ")
    # A URL may hold a password, even one given to the wrong setting.
    if name in SECRETS or re.search("@|://", str(given[name].value)):
        return f"{subject}: {cause}"
    return f"{subject}: {str(value)[:100]!r}: {cause}"
