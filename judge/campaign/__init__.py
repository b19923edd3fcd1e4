"""Many runs of one controller, and the verdict on them."""
