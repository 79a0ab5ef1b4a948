"""The back end, the functions and the client on AWS. No other package talks to AWS."""
