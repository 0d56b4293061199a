"""Upper bounds on probabilities, on moment generating functions, and on the means of maxima.

The search goes backwards from the bound that is wanted. `events.at_most` shares it among the parts of an event, and
hands each `Tail` to `markov` or `chernoff`. Those leave an inequality between numbers to `comparing.shown`.
`generating.cumulant` bounds the mean of an exponential, by what is `assumed`, a normal law, or a `bounded` range.
"""
