"""What the text of a link advertises, however it is disguised; see docs/headlines.md."""
