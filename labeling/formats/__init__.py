"""Reading and writing files. No Django."""
