"""Run a command line in this process, and then its function again with the same arguments.

`python -m benchmarks.one_command TIMES WORDS...` ends with a line of JSON: the processor's seconds
for each of the TIMES runs, and the peak memory in kilobytes.
"""

import json
import os
import resource
import sys
from importlib import import_module
from typing import Any

from neuroswitch.cli import main

from .timing import PEAK_KILOBYTES


def measure(times: int, words: list[str]) -> tuple[list[float], int]:
    name = "_".join(words[:2]) if words[0] == "board" else words[0]
    module = import_module(f"neuroswitch.api.{name}")
    function, calls = getattr(module, name), []

    def noted(*arguments: Any, **options: Any) -> Any:
        calls.append((arguments, {k: v for k, v in options.items() if k != "progress"}))
        result = function(*arguments, **options)
        if name == "board_emulate":
            result.wait = result.close
        return result

    setattr(module, name, noted)
    assert main(words) == 0
    seconds = [_used()]
    ((arguments, options),) = calls
    for _ in range(times - 1):
        function(*arguments, **options)
        seconds.append(_used() - sum(seconds))
    tools = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    return seconds, max(tools, int(eval(PEAK_KILOBYTES)))


def _used() -> float:
    return sum(os.times()[:4])


if __name__ == "__main__":
    print(json.dumps(measure(int(sys.argv[1]), sys.argv[2:])))
