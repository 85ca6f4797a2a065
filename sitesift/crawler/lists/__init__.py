"""URL lists, in the formats that people have them."""
