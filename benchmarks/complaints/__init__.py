"""The complaint classifier: its starter, accuracy and speed."""
