"""The route for many columns, and for groups: no matrix over all pairs of them.

rows -> mode -> metric -> target; see docs/architecture.md.
"""
