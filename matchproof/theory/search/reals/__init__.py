"""Equations and inequalities between real numbers, with exp, log, roots, quotients and maxima."""
