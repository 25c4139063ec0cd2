"""Batched numeric code. It imports only numpy and torch, and runs on the device of its inputs.

`arrays`, `neighbours`, `bilayer`, `linkage` and `backbone` are the default path, and import no torch.
"""
