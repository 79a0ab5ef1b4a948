"""The stack's real handlers in simulated time, on fakes of AWS and the web that count what they are asked."""
