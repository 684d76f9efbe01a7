"""BlackJAX, given the preconditioner, step size and thinning for nothing."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from measure import CORES, PRIOR_SD, Run, fit, model, timed

jax.config.update("jax_enable_x64", True)
jax.config.update("jax_num_cpu_devices", CORES)

import blackjax  # noqa: E402  (it starts JAX, which must be configured first)


def blackjax_run(X, y, sampler):
    """Its better layout of four chains. Neither compilation nor warm-up is timed."""
    known = fit(X, y, n_draws=2500, random_state=0).draws.reshape(X.shape[1] + 1, -1)
    centre, root = known.mean(axis=1), np.linalg.cholesky(np.cov(known))
    tuned = (
        model(sampler=sampler, n_draws=4, min_ess=0, random_state=0).fit(X, y).sampler_
    )
    design = np.column_stack([np.ones(len(X)), X])
    rows, offset = design @ root, design @ centre
    prior = root.T @ root / PRIOR_SD**2
    pull = centre @ root / PRIOR_SD**2 - y @ rows

    def log_density(z):
        return -jax.nn.softplus(offset + rows @ z).sum() - z @ (pull + prior @ z / 2)

    if sampler == "mala":
        kernel = blackjax.mala(log_density, tuned.step_size)
    else:
        sd = jnp.full(len(centre), np.sqrt(tuned.step_size))
        kernel = blackjax.normal_random_walk(log_density, sd)

    def chain(key, start, n_draws):
        def draw(state, key):
            keys = jax.random.split(key, tuned.thin)
            state, _ = jax.lax.scan(
                lambda s, k: (kernel.step(k, s)[0], None), state, keys
            )
            return state, state.position

        return jax.lax.scan(draw, kernel.init(start), jax.random.split(key, n_draws))[1]

    keys = jax.random.split(jax.random.key(0), 4)
    starts = np.linalg.solve(root, known[:, ::2500] - centre[:, None]).T

    def run(layout, n_draws):
        compile_, shape = layout
        arguments = keys.reshape(shape), starts.reshape(*shape, len(centre))
        function = compile_(jax.vmap(partial(chain, n_draws=n_draws)))
        compiled = function.lower(*arguments).compile()
        return timed(lambda: jax.block_until_ready(compiled(*arguments)))

    layouts = [(jax.jit, (4,)), (jax.pmap, (CORES, -1))]
    seconds, z = run(min(layouts, key=lambda layout: run(layout, 40)[0]), 1000)
    draws = centre + np.reshape(z, (4, 1000, -1)) @ root.T
    return Run(seconds, draws.transpose(2, 0, 1), "BlackJAX")
