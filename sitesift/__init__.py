"""Label web sites gambling, porn, attraction or normal."""
