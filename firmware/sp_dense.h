/* The layers of a dense net. */
#ifndef SP_DENSE_H
#define SP_DENSE_H

/* Units come in groups of four. For each group, `weights` has four biases, then four weights for each input. */
void sp_dense_linear(const float *weights, int inputs, int groups, const float *x, float *y);
void sp_dense_tanh(const float *weights, int inputs, int groups, const float *x, float *y);

#endif
