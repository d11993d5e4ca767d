"""Settings from config.yaml and the environment. config.yaml explains each."""

import difflib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    HttpUrl,
    PositiveFloat,
    PositiveInt,
    RedisDsn,
    Secret,
    SecretStr,
    ValidationError,
    field_validator,
)
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, NoDecode, PydanticBaseSettingsSource, SettingsConfigDict

from harte_core import Device, HarteError, Mode
from monitor.encoding import decode_text

_PREFIX = "HARTE_"


def _listed(value: object) -> object:
    """Let a list be written `a,b` or `["a", "b"]` where only text is possible."""
    if not isinstance(value, str):
        return value
    return [name for part in value.strip("[] ").split(",") if (name := part.strip("\"' "))]


Servers = Annotated[
    list[Annotated[str, Field(pattern=r"^(\[[0-9a-fA-F:]+\]|[\w.-]+)(:\d{1,5})?$")]],
    NoDecode,
    BeforeValidator(_listed),
]
Topics = Annotated[
    list[Annotated[str, Field(pattern=r"^[a-zA-Z0-9._-]{1,249}$")]],
    NoDecode,
    BeforeValidator(_listed),
]
Folder = Annotated[Path, AfterValidator(Path.expanduser)]


class Section(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class DatabaseSettings(Section):
    url: SecretStr | None = None

    @field_validator("url")
    @classmethod
    def _supported(cls, url: SecretStr | None) -> SecretStr | None:
        if url and not url.get_secret_value().startswith(("postgres", "sqlite:///")):
            raise ValueError("should begin with postgresql:// or sqlite:///")
        return url


class RedisSettings(Section):
    url: Secret[RedisDsn] | None = None
    prefix: str = "harte"


class KafkaSettings(Section):
    bootstrap_servers: Servers = []
    topics: Topics = Field(["news"], min_length=1)
    group_id: str = "harte-monitor"
    session_timeout_seconds: float = Field(15, ge=6)
    max_poll_interval_seconds: PositiveFloat = 300


class ModelSettings(Section):
    path: Folder | None = None
    mode: Mode = "fast"
    device: Device = "auto"
    threads: PositiveInt | None = None


class BatchSettings(Section):
    max_tokens: PositiveInt = 16_384
    max_wait_ms: PositiveFloat = 50
    max_in_flight: PositiveInt = 4


class AlertSettings(Section):
    webhook_url: Secret[HttpUrl] | None = None
    webhook_timeout_seconds: float = Field(10, gt=0, le=30)
    late_after_hours: float = Field(24, gt=0, le=1_000_000)
    digest_after_seconds: float = Field(60, gt=0, le=1800)


class HttpSettings(Section):
    enabled: bool = True
    port: int = Field(8620, ge=0, le=65535)


class LogSettings(Section):
    level: Annotated[
        Literal["debug", "info", "warning", "error"], BeforeValidator(lambda v: str(v).lower())
    ] = "info"
    format: Literal["console", "json"] = "console"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix=_PREFIX, env_nested_delimiter="__", env_ignore_empty=True, extra="forbid"
    )

    data_dir: Folder = Path("~/.harte")
    database: DatabaseSettings = DatabaseSettings()
    redis: RedisSettings = RedisSettings()
    kafka: KafkaSettings = KafkaSettings()
    model: ModelSettings = ModelSettings()
    batching: BatchSettings = BatchSettings()
    alerts: AlertSettings = AlertSettings()
    http: HttpSettings = HttpSettings()
    log: LogSettings = LogSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings


def load_settings(path: Path | None = None) -> Settings:
    """Read `path`, or else ./config.yaml if there is one. Raises `HarteError` naming each fault."""
    if path is None and Path("config.yaml").is_file():
        path = Path("config.yaml")
    values = _read(path) if path else {}
    for variable in os.environ:
        section, nested, _ = variable.removeprefix(_PREFIX).lower().partition("__")
        if variable.startswith(_PREFIX) and _misnamed(section, bool(nested)):
            raise HarteError(f"{variable} is not a setting: they are named HARTE_SECTION__KEY")
    try:
        return Settings(**values)
    except ValidationError as error:
        where = f"{path} or the environment" if path else "the environment"
        faults = "".join(f"\n  {_describe(fault)}" for fault in error.errors())
        raise HarteError(f"wrong settings in {where}:{faults}") from None


def _misnamed(section: str, nested: bool) -> bool:
    """pydantic passes over these, and HARTE_DATABASE_URL would silently leave SQLite in use."""
    if nested:
        return section not in Settings.model_fields
    name, _, key = section.partition("_")
    names = {*Settings.model_fields, *(k for s in Settings.model_fields for k in _keys([s]))}
    is_near = difflib.get_close_matches(section, names - {"path"}, cutoff=0.9)
    return key in _keys([name]) or (section != "data_dir" and bool(is_near))


def _keys(section: Sequence[str]) -> list[str]:
    if not section:
        return list(Settings.model_fields)
    field = Settings.model_fields.get(section[0])
    return list(getattr(field and field.annotation, "model_fields", []))


def _describe(fault: ErrorDetails) -> str:
    """Never quotes the value, which may be a password."""
    *section, key = map(str, fault["loc"])
    message = fault["msg"]
    if fault["type"] == "extra_forbidden":
        near = difflib.get_close_matches(key, _keys(section), 1)
        message = "no such setting" + (f"; did you mean {near[0]}?" if near else "")
    return f"{'.'.join([*section, key])}: {message}"


def _read(path: Path) -> dict[str, Any]:
    try:
        text = decode_text(path.read_bytes(), path)
        values = yaml.safe_load(text) or {}
    except yaml.YAMLError as error:
        # The error's own text quotes the line, which may hold a password.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "not YAML")
        raise HarteError(f"{path}{f', line {mark.line + 1}' if mark else ''}: {problem}") from None
    if not isinstance(values, dict):
        raise HarteError(f"{path} should hold `section:` and `key: value` lines")
    _refuse_repeated_keys(yaml.compose(text), path)
    return _filled(values)


def _refuse_repeated_keys(node: yaml.Node | None, path: Path) -> None:
    """PyYAML keeps only the last, so a second `alerts:` would drop the first one's webhook."""
    seen = set()
    for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
        if key.value in seen:
            raise HarteError(f"{path}, line {key.start_mark.line + 1}: {key.value} is given twice")
        seen.add(key.value)
        _refuse_repeated_keys(value, path)


def _filled(values: dict[Any, Any], section: tuple[str, ...] = ()) -> dict[str, Any]:
    """A setting left empty means its default."""
    return {
        str(key): _filled(value, (*section, key)) if isinstance(value, dict) else value
        for key, value in values.items()
        if value not in (None, "") or key not in _keys(section)
    }
