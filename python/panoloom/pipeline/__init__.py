"""The one way from photos to a picture. Each step is a function from plain data to plain data.

`frames` reads photos; `align` finds their geometry; `photometry` evens their light; `draw` frames,
plans and draws the picture; and `verdict` says how well it came out.
"""
