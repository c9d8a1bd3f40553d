"""The cities that texts name, and so the regions that they leave out."""
