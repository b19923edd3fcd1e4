"""How the laws get their numbers: a folder for each law, and the operating points and margins that they share."""
