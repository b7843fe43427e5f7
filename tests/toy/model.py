import operator


def totals(parameters, items):
    """The answer to each (value, first) of `items`."""
    join = {"add": operator.add, "xor": operator.xor}[parameters.operation]
    total = 0
    for value, first in items:
        total = join(0 if first else total, value) % 2**parameters.data_bits
        yield total
