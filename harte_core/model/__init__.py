"""HARTE in torch. Equation numbers are the paper's.

Shapes in comments: B items, T tokens, D width, L labels, S dropout samples, V views.
"""
