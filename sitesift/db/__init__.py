"""Tables, the job queue and the SQL views."""
