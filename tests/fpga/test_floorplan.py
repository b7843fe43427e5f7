import json

from neuroswitch.fpga import floorplan

NEXTPNR = ["nextpnr-ecp5", "--json", "top.json", "--textcfg", "top.config"]


def design(rams):
    cells = {f"ram{i}": {"type": "DP16KD", "attributes": {}} for i in range(rams)}
    top = {"cells": {"core": {"type": "inner"}, "led": {"type": "LUT4"}}}
    return {"top.json": json.dumps({"modules": {"top": top, "inner": {"cells": cells}}})}


def test_a_few_block_rams_are_left_to_the_placer():
    assert floorplan.with_block_rams_pinned(NEXTPNR, design(16)) == design(16)


def test_many_keep_the_sites_of_a_first_placement(monkeypatch):
    def place(command, files, outputs):
        assert "--no-route" in command and "--textcfg" not in command
        cells = {f"core.ram{i}": {"attributes": {"NEXTPNR_BEL": f"X{i}"}} for i in range(17)}
        return {"placed.json": json.dumps({"modules": {"top": {"cells": cells}}})}

    monkeypatch.setattr(floorplan, "run_cached", place)
    pinned = json.loads(floorplan.with_block_rams_pinned(NEXTPNR, design(17))["top.json"])
    sites = [cell["attributes"]["BEL"] for cell in pinned["modules"]["inner"]["cells"].values()]
    assert sites == [f"X{i}" for i in range(17)]
