"""Results as sentences, tables and figures. The pages and the report show the same blocks."""
