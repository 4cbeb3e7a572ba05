"""One row of every kind, with markup in its names, keyed by its noun in addresses.

Other keys give the values of a route's other parameters.
"""

MARKUP = "<i>\"x'</i>"
