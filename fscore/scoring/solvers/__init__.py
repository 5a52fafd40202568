"""The arithmetic behind each learner: how it scores many masks, and how it is fitted."""
