"""What a fit says about its parameters, beyond their standard errors."""
