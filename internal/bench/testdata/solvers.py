"""The constrained problems of peers_test.go, in the forms that HiGHS and IPOPT want.

Prints the named problem's optimum, and the CPU time of the solver's call alone.
"""

import sys
import time

import casadi
import numpy as np
from scipy import optimize, sparse


def highs(cost, rows, lower, upper, **more):
    constraints = optimize.LinearConstraint(rows, lower, upper)
    return lambda: optimize.milp(cost, constraints=constraints, options={"mip_rel_gap": 0}, **more).fun


def ipopt(x, f, g, **bounds):
    quiet = {"print_time": False, "ipopt.print_level": 0, "ipopt.sb": "yes"}
    solver = casadi.nlpsol("peer", "ipopt", {"x": x, "f": f, "g": g}, quiet)
    return lambda: float(solver(**bounds)["f"])


def transport(n=60):
    k = np.arange(1, n + 1)
    ones, each = np.ones((1, n)), sparse.eye(n)
    rows = sparse.vstack([sparse.kron(each, ones), sparse.kron(ones, each)])
    cost = 2 + np.sin(np.outer(k, k) + k[:, None])
    return highs(cost.ravel(), rows, np.r_[np.zeros(n), 2 + np.cos(k)], np.r_[3 + np.sin(k), np.full(n, np.inf)])


def knapsack(n=40):
    k = np.arange(1, n + 1)
    rows = 3 + 2 * np.sin(np.outer([1, 2, 3], k * k))
    return highs(-5 - 2 * np.cos(k), rows, 0, n, integrality=1, bounds=(0, 1))


def denoise(n=3000):
    k = np.arange(1, n + 1)
    x, t = casadi.SX.sym("x", n), casadi.SX.sym("t", n - 1)
    f = casadi.sumsqr(x - np.sin(k / 200) - np.sin(k * k) / 3) + casadi.sum1(t)
    return ipopt(casadi.vertcat(x, t), f, casadi.vertcat(t - casadi.diff(x), t + casadi.diff(x)), lbg=0)


def pendulum(n=1000, h=0.005):
    a, w, u = (casadi.SX.sym(name, size) for name, size in (("a", n + 1), ("w", n + 1), ("u", n)))
    f = h * (casadi.sumsqr(a[1:]) + casadi.sumsqr(u))
    g = casadi.vertcat(a[0] - 1, w[0], casadi.diff(a) - h * w[:-1], casadi.diff(w) - h * (u - casadi.sin(a[:-1])))
    return ipopt(casadi.vertcat(a, w, u), f, g, lbg=0, ubg=0)


solve = globals()[sys.argv[1]]()
before = time.process_time()
print(solve(), time.process_time() - before)
