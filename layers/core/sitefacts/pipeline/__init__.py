"""The steps from a trigger to a record, written once for every back end."""
