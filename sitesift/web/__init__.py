"""The console, its metrics, and Flower."""
