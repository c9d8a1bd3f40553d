"""Every bulk read, as DataFrames or streams of rows."""
