"""Runs of the YoWASP tools that are done once for the same inputs and versions."""

import io
import zipfile
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from .cache import cached_file
from .files import publish
from .tools import YOWASP_PACKAGES, run_yowasp


def run_cached(
    command: Sequence[str], inputs: Mapping[str, str | bytes], outputs: Sequence[str]
) -> dict[str, bytes]:
    """Run a YoWASP tool in a folder that holds only `inputs`, and return the named files."""

    def run(folder: Path) -> bytes:
        publish(folder, inputs)
        run_yowasp(command[0], command[1:], folder)
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name in outputs:
                archive.write(folder / name, name)
        return packed.getvalue()

    recipe = repr([[*map(version, YOWASP_PACKAGES)], [*command], [*inputs], [*outputs]])
    with zipfile.ZipFile(cached_file("runs", ".zip", [recipe, *inputs.values()], run)) as archive:
        return {name: archive.read(name) for name in outputs}
