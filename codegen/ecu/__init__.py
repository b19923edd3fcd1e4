"""A drive function as a J1939 node: its messages, trouble codes and XCP map, and the C, DBC and A2L of them."""
