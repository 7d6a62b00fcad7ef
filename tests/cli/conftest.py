"""Runs the built command, which VEXACT_COMMAND names, in a scratch folder."""

import functools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

PROGRAM = Path(os.environ.get("VEXACT_COMMAND", Path(__file__).parents[2] / "build/vexact")).resolve()


@dataclass
class Vexact:
    folder: Path
    options: tuple[str, ...] = ()

    def command(self, *args):
        return [str(PROGRAM), *map(str, args), *self.options]

    def file(self, name, content):
        (self.folder / name).write_bytes(content)
        return name

    def npy(self, name, values, dtype=None):
        np.save(self.folder / name, np.asarray(values, dtype))
        return f"{name}.npy"

    def npz(self, name, save=np.savez, **arrays):
        save(self.folder / name, **arrays)
        return f"{name}.npz"

    def safetensors(self, name, tensors):
        """`tensors` maps a name to its dtype, as the format spells it, and an array with its bytes and shape."""
        header, data = {}, b""
        for key, (dtype, array) in tensors.items():
            header[key] = {"dtype": dtype, "shape": array.shape, "data_offsets": [len(data), len(data) + array.nbytes]}
            data += array.tobytes()
        text = json.dumps(header).encode()
        return self.file(f"{name}.safetensors", len(text).to_bytes(8, "little") + text + data)

    def run(self, *args, stdin=b"", status=0, **popen):
        done = subprocess.run(
            self.command(*args), cwd=self.folder, input=stdin, capture_output=True, timeout=120, **popen
        )
        assert done.returncode == status, done.stderr
        return done

    def text(self, *args, **keywords):
        return self.run(*args, **keywords).stdout.decode()

    def json(self, *args, **keywords):
        return json.loads(self.run(*args, "--json", **keywords).stdout)

    def error(self, *args, **keywords):
        """The one line that a failure prints."""
        done = self.run(*args, status=2, **keywords)
        assert done.stdout == b""
        (line,) = done.stderr.decode().splitlines()
        return line


@functools.cache
def why_no_gpu():
    return Vexact(Path()).json("devices")["no_gpu"]


@pytest.fixture(params=["cpu", "cuda"])
def vexact(request, tmp_path):
    """The command on each device."""
    if request.param == "cuda" and why_no_gpu():
        pytest.skip(why_no_gpu())
    return Vexact(tmp_path, ("--device", request.param))


@pytest.fixture
def host(tmp_path):
    """The command with no device given, for what no device bears on."""
    return Vexact(tmp_path)
