"""What was done, in the sentences that a report's methods are made of."""
