"""The density that samplers query, and the passes over the data that build it.

design -> mode -> approximation -> split -> target; see docs/architecture.md.
"""
