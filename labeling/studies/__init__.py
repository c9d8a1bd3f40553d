"""Setting a study up: its people, codebook versions, places and groupings."""
