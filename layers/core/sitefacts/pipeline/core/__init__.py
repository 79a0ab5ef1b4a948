"""What the steps share: settings, the job, polite fetching, evidence and the final commit."""
