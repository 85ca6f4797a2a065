"""Triage of cybercrime complaints by the section of the law; see docs/complaints.md."""
