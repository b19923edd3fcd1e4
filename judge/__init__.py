"""The judge: what a controller must achieve, the runs that try it, and the verdict."""
