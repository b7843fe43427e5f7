"""`neuroswitch doctor`."""

from neuroswitch import api

from .options import Json
from .report import print_table, report


def doctor(*, json: Json = False) -> int:
    result = api.doctor()
    if json:
        report(result, json)
    else:
        print(f"neuroswitch {result.neuroswitch}, Python {result.python}")
        print(f"Cache: {result.cache}\n")
        rows = [(t.name, t.needed_for, t.version or f"Missing. {t.advice}") for t in result.tools]
        print_table([("tool", "needed for", "version"), *rows])
    return 0 if result.ok else 1
