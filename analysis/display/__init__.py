"""What the pages and the report are made of: sections, rounded tables and figures."""
