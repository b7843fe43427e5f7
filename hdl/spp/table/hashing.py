"""The hash that gives a key its set: the key's remainder modulo a polynomial over GF(2).

With 2^h sets, any h adjacent bits of a key map one to one onto the sets. So keys that count up,
in any one field and with any power-of-two stride, fill the sets evenly.
"""

from amaranth.hdl import Cat, Value

# Primitive polynomials by degree. Each is the one of its degree that best spreads keys in which
# two fields vary at once, for fields 8, 16, 32, 48, 64, 128 and 256 bits apart.
POLYNOMIALS = (
    *(0x1, 0x3, 0x7, 0xB, 0x13, 0x3D, 0x67, 0xB9),
    *(0x14D, 0x3CD, 0x643, 0xE5F, 0x16BD),
)


def set_of(key: Value, set_bits: int) -> Value:
    """The hash of `key`, as one XOR tree for each bit."""
    remainders = [1]
    while len(remainders) < len(key):
        doubled = remainders[-1] << 1
        remainders.append(doubled ^ POLYNOMIALS[set_bits] if doubled >> set_bits else doubled)
    return Cat(
        Cat(key[i] for i, remainder in enumerate(remainders) if remainder >> bit & 1).xor()
        for bit in range(set_bits)
    )
