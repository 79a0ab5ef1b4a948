"""Loopback servers, fakes and command runners that the tests and the benchmarks share."""
