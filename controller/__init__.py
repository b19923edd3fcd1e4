"""Controller designs, their training, and the closed loop that scores them."""
