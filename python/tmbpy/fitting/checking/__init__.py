"""Whether a model suits its data, and the Laplace approximation the model."""
