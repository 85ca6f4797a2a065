"""The model of doi:10.3969/j.issn.1671-1122.2026.03.012, and its baselines. They read a text as it is."""
