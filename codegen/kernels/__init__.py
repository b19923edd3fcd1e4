"""Nets and QPs as C and assembly, for the kernels in firmware/kernels/."""
