"""The ways of training a model and of judging pages with it, behind the interface in base.py."""
