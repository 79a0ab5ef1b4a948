"""Records, observations and chunks as JSON Lines, CSV or Parquet."""
