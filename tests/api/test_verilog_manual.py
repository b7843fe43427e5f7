import re
from pathlib import Path

MANUAL = Path(__file__).parents[2] / "docs" / "verilog.md"


def test_the_examples_run():
    names = {}
    for example in re.findall(r"(?s)```python\n(.*?)```", MANUAL.read_text(encoding="utf-8")):
        exec(example, names)
    assert "module edge_router" in names["text"]
    assert names["result"].passed > 0
    assert len(names["trace"]["rst"]) == 20
