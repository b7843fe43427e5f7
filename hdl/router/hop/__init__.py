"""The parts of the router that forwards hop by hop, steering all data with the balancer."""
