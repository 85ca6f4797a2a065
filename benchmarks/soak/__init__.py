"""A long scan of good and hostile pages, with the browser killed now and then."""
