"""The parts that the published recipes share: their networks, their training loop and their verdicts."""
