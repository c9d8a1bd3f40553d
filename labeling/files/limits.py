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
