"""Sparing Icarus Verilog a cost that grows with the square of a core's size.

For each statement, its compiler searches all of the module's names one by one, and Yosys writes a
statement for each word of a RAM.
"""

import re

_BLOCK = re.compile(r"^  initial begin\n(    (\S+ ?)\[0\] = (\S+);\n.*?)^  end$", re.M | re.S)


def with_ram_loops(verilog: str) -> str:
    """The same Verilog, with a loop for each block that gives words 0, 1, 2… one value."""

    def as_loop(block: re.Match[str]) -> str:
        body, ram, value = block.groups()
        words = body.count("\n")
        if body != "".join(f"    {ram}[{word}] = {value};\n" for word in range(words)):
            return block[0]
        loop = f"for (int \\word! = 0; \\word! < {words}; \\word! ++) {ram}[\\word! ] = {value};"
        return f"  initial {loop}"

    return _BLOCK.sub(as_loop, verilog)
