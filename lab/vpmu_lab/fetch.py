# SPDX-License-Identifier: GPL-2.0-only
"""Unpacks on the host what the lab sent back."""

import io
import tarfile
from pathlib import Path, PurePosixPath

from vpmu_common import write_atomically

from .errors import LabError
from .spec import Job


def unpack(job: Job, archives: list[bytearray]) -> None:
    missing = []
    for (lab_path, host_path), archive in zip(job.fetches, archives):
        if not archive:
            missing.append(lab_path)
            continue
        try:
            with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
                _unpack_one(tar, job, lab_path, host_path)
        except (OSError, tarfile.TarError) as error:
            raise LabError(f"cannot bring {lab_path} back to {host_path}: {error}") from error
    if missing:
        raise LabError(f"nothing to fetch at {', '.join(missing)}")


def _unpack_one(tar: tarfile.TarFile, job: Job, lab_path: str, host_path: Path) -> None:
    members = tar.getmembers()
    is_directory = members[0].isdir()
    for member in members:
        name = PurePosixPath(member.name)
        if name.is_absolute() or ".." in name.parts:
            raise tarfile.TarError(f"{name} lies outside it")
        target = host_path / name if is_directory or host_path.is_dir() else host_path
        content = tar.extractfile(member)
        if member.isdir():
            target.mkdir(parents=True, exist_ok=True)
        elif content and not _was_carried_in(job, str(lab_path / name), target):
            _write(target, content.read())


def _was_carried_in(job: Job, lab_path: str, target: Path) -> bool:
    """An input that lies in a fetched directory stays as it is."""
    return lab_path in job.files and job.files[lab_path].resolve() == target.resolve()


def _write(path: Path, data: bytes) -> None:
    if path.exists() and not path.is_file():
        path.write_bytes(data)  # such as /dev/stdout, which a rename would destroy
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    write_atomically(path.resolve(), data)
