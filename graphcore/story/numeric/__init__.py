"""Batched tensor code. It imports only torch, and runs on the device of its inputs."""
