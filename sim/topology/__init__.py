"""Networks and their demands: what is assumed about them, what they can carry, their picture."""
