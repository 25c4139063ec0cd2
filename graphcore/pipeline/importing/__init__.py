"""Imports: compare files that were read with the stored sessions, plan the changes, and apply the plan.

planner.py makes a `Plan` (plan.py). It uses identity.py to notice another person's file, matching.py to find
each session among the stored ones, alignment.py to pair their turns, and merging.py to decide what becomes of
each pair. apply.py carries the plan out.
"""
