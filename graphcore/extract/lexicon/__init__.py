"""What words mean: concepts, kin terms and names."""
