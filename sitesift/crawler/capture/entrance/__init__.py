"""Gets past age and cookie gates. Nothing here has to do with the gate that guards the network."""
