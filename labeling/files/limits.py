"""How much a file may hold. Each limit is far above real use: 300,000 stories of 10 kB are 3 GB."""

FILE_BYTES = 10**10
UNPACKED_BYTES = 10**10
# Real tables shrink 3 to 300 times. Only padding shrinks more, so such an archive is refused at once.
PACKING_RATIO = 1000
ARCHIVE_DEPTH = 3
ARCHIVE_FILES = 10_000
JSON_DEPTH = 32
COLUMNS = 2000
TEXT_CHARACTERS = 1_000_000
ROW_CHARACTERS = 64_000_000
NAME_CHARACTERS = 200

# A few bytes of a workbook or of Parquet can stand for any number of cells. So their reading is capped, at a base
# that any small file may use, plus so much for each byte of the files.
PARSER_BYTES, PARSER_BYTES_PER_BYTE = 10**9, 100  # memory
PARSER_SECONDS, PARSER_SECONDS_PER_BYTE = 30, 1e-5  # of processor time, without giving a row
TABLE_BYTES = 250_000_000  # all the rows together, plus PACKING_RATIO for each byte
BYTES_PER_ROW, BYTES_PER_CELL = 100, 8  # beside their characters: about what it costs to hold them
