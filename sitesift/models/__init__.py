"""From a captured page to a verdict. Records in, records out."""
