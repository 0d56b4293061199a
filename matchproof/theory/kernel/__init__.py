"""The trusted part: only a Theorem made here gives a `proved`.

Every term has a value everywhere. Where the mathematics gives none (a singular inverse, a limit that does not
exist) the value is 0. Rules are true under that reading, and a claim's goal demands separately that everything
in it is defined. A function or a law is an atom too. As a matrix it is 0, and only the terms made for it read more.
"""
