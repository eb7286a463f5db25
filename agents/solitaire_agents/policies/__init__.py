"""Policies: each turns a batch of observations and masks into actions, and sees nothing else."""
