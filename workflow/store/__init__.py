"""Results, each kept under the digest of all that it was made from."""
