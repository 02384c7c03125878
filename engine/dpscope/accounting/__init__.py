"""From a mechanism to its privacy loss, and from that to ε and attack risk."""
