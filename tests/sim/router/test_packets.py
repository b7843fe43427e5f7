import pytest

from neuroswitch.hdl.router.packet import ADDRESSES, HEADER, HOP, WORD_BITS, Kind
from neuroswitch.sim.router.hop.packets import Advertisement, DataPacket, Entry, decode
from neuroswitch.sim.router.packets import Hop, Packet, PacketError, plain_map

ACK = Packet(
    Kind.ACK, 5, 8, (Hop(5, 40, 1, 2), Hop(8)), 1, qos=3, guided=1, slot=6, delay=0x123, loss=9
)


def test_version_1_has_these_bits():
    assert {HEADER.size, ADDRESSES.size, HOP.size} == {WORD_BITS}
    assert ACK.encode() == [0x09_000123_01_02_31F1, 0x8_00000005, 0x02_04_0028_00000005, 8]


@pytest.mark.parametrize(
    "packet",
    [ACK, Packet(Kind.HELLO, 1), Packet(Kind.DUMB, 1, 2, plain_map(1, 2), 1, (7, 1 << 100))],
)
def test_a_packet_survives_its_encoding(packet):
    assert Packet.decode(packet.encode()) == packet


@pytest.mark.parametrize("qos", [-1, 16])
def test_a_value_must_fit_its_field(qos):
    with pytest.raises(PacketError, match="give 0 to 15"):
        Packet(Kind.SMART, 1, qos=qos).encode()


@pytest.mark.parametrize("words", [0, 1, 3])
def test_a_cut_packet_is_refused(words):
    with pytest.raises(PacketError):
        Packet.decode(ACK.encode()[:words])


@pytest.mark.parametrize(
    "packet",
    [
        DataPacket(8, 3, (0xCAFE, 0), stream=0xFFFF, qos=1, hops=255, detours=7, number=200),
        Advertisement(),
        Advertisement((Entry(5, 300, 20, 127, 1, 1), Entry(0xFFFFFF)), missing=1, loss=9, number=3),
        Packet(Kind.HELLO, 4, delay=77),
    ],
    ids=["data", "empty advertisement", "advertisement", "hello"],
)
def test_what_hop_routers_exchange_decodes_to_what_was_encoded(packet):
    assert decode(packet.encode()) == packet


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "has none"),
        ([0x32], "no packet of kind 3"),
        ([0x23], "Version 3"),
        ([0x22, 0], "has 2"),
    ],
)
def test_words_that_are_no_packet_of_version_2_are_refused(words, message):
    with pytest.raises(PacketError, match=message):
        decode(words)
