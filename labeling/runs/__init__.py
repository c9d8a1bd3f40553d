"""Having a model write or label a study's texts."""
