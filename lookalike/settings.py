"""This module reads every setting from `LOOKALIKE_*` environment variables."""

import ipaddress
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal

import platformdirs
from pydantic import AfterValidator, ByteSize, Field, HttpUrl, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lookalike.methods.neural.store import DEFAULT_CACHE

Folder = Annotated[Path, AfterValidator(lambda path: path.expanduser().resolve())]
_HOST_NAME = re.compile(r"(\w[\w-]{0,62}\.)*(?!\d+\.?$)\w[\w-]{0,62}\.?", re.ASCII)


def _check_peer(entry: str) -> str:
    if entry != "*" and not _HOST_NAME.fullmatch(entry):
        try:
            ipaddress.ip_network(entry, strict=False)
        except ValueError:
            raise ValueError(
                f"{entry} is not an address, a range such as 10.0.0.0/8, a host name or *"
            ) from None
    return entry


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LOOKALIKE_", env_ignore_empty=True, frozen=True)

    data_dir: Folder = Field(default_factory=lambda: platformdirs.user_data_path("lookalike"))
    database_url: str | None = Field(default=None, repr=False, pattern="^(sqlite|postgresql)")
    redis_url: str | None = Field(default=None, repr=False, pattern="^rediss?://")
    vector_index: Literal["flat", "pgvector"] = "flat"
    index_memory: ByteSize = ByteSize(800 * 10**6)
    workers: int = Field(default_factory=lambda: min(os.cpu_count() or 1, 8), ge=1)
    lease_seconds: float = Field(default=20, gt=0)
    warm_up: bool = True
    watch: bool = True
    rescan_minutes: float = Field(default=15, gt=0, le=10**6)

    admin_password: SecretStr | None = None
    trusted_hosts: Annotated[tuple[str, ...], NoDecode] = ()
    trusted_proxy: Annotated[tuple[Annotated[str, AfterValidator(_check_peer)], ...], NoDecode] = ()

    model_cache: Folder = DEFAULT_CACHE
    model_dir: Folder | None = None
    wang_url: HttpUrl = HttpUrl("http://wang.ist.psu.edu/~jwang/test1.tar")

    max_query_bytes: ByteSize = ByteSize(200 * 2**20)
    max_upload_bytes: ByteSize = ByteSize(8 * 2**30)
    max_file_bytes: ByteSize = ByteSize(2**30)
    max_archive_members: int = Field(default=250_000, ge=1)
    max_unpacked_bytes: ByteSize = ByteSize(32 * 2**30)
    decode_memory: ByteSize = Field(default=ByteSize(2 * 2**30), ge=256 * 10**6)
    decode_seconds: float = Field(default=60, gt=0)
    search_days: float = Field(default=7, gt=0)
    max_searches_bytes: ByteSize = ByteSize(2 * 2**30)

    @field_validator("trusted_hosts", "trusted_proxy", mode="before")
    @classmethod
    def _split_at_commas(cls, hosts: Any) -> Any:
        return hosts.replace(",", " ").split() if isinstance(hosts, str) else hosts or ()
