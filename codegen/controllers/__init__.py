"""A project's controllers as a C library, and what an ECU team needs beside it."""
