"""The passes and inputs that the removal nodes share."""
