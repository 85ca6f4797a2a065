"""The guard through which every connection of the browser passes."""
