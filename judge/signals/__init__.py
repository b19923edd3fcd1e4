"""What the requirements measure. Each function gives a value for every sample, from the plant and the controls."""
