"""Means under any law: whether they exist, their normal form, and inequalities between them.

`setting.prove` takes goals about means, `integrable` and `surely`. A method that works on means itself starts from
`means = evaluation.means_for(setting, goal)`, whose interface is in `context`:

    space, body = means.opened(atom)      # the random variables of a mean, and its body
    means.mean(space, term)               # a `Mean`: that it `exists`, and the `equation` for its `value`; or None
    outcome = means.outcome(space)        # `outcome.setting` proves pointwise, from what is `outcome.sure`
    means.averaged(space, theorem)        # the mean of such a pointwise relation, in normal form
    means.normal(poly), means.restated(theorem), methods.assumptions(means)    # the same normal form for the rest

`library.expectation` has the rules for a `Mean`. `inequalities.Moments` gives Jensen and Cauchy-Schwarz.
"""
