"""The model of real routers, in which packets queue for a switch and for a system controller."""
