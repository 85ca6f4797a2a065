"""From a source of URLs to captured pages."""
