"""The model of a real router's switch, in which packets queue for an input and an output."""
