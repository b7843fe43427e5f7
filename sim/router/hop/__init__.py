"""The golden model of hop forwarding's decisions, which the bench and the network model share."""
