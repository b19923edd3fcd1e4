"""The compiled controllers in the loop: on the host, on an emulated board, or behind a serial port."""
