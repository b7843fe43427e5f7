"""What a fabric's links allow: their loads, and fair shares of them."""

import numpy as np

from ...hdl.wta.fabric import Fabric
from ..study.statistics import Floats


class Sharing:
    """Which flows use which links. With `outputs_only`, only the outputs' links limit a flow."""

    def __init__(self, fabric: Fabric, *, outputs_only: bool = False) -> None:
        routes = [route[-1:] if outputs_only else route for row in fabric.routes for route in row]
        self._ports, self._links = fabric.ports, len(fabric.links)
        self._flow = np.repeat(np.arange(len(routes)), [len(route) for route in routes])
        self._link = np.concatenate(routes)

    def loads(self, rates: Floats) -> Floats:
        """By link, from rates by input and output."""
        return np.bincount(self._link, rates.ravel()[self._flow], self._links).astype(float)

    def most_from_one_input(self, rates: Floats) -> Floats:
        """By link: the largest part of its load that a single input sends."""
        parts = np.zeros((self._ports, self._links))
        np.add.at(parts, (self._flow // self._ports, self._link), rates.ravel()[self._flow])
        return parts.max(axis=0)

    def fair_rates(self, offered: Floats) -> Floats:
        """The max-min fair rates: all rise together, each until it is met or a link of it fills."""
        wanted = offered.ravel()
        fair, rising = np.zeros(len(wanted)), wanted > 0
        while rising.any():
            users = self.loads(rising.astype(float))
            room = np.where(users > 0, (1 - self.loads(fair)) / np.maximum(users, 1), np.inf)
            stopped = rising & (wanted <= room.min())
            if not stopped.any():
                stopped[self._flow[room[self._link] == room.min()]] = True
                stopped &= rising
            fair[stopped] = np.minimum(wanted[stopped], room.min())
            rising &= ~stopped
        return fair.reshape(offered.shape)
