"""Price options by Monte Carlo and on a binomial tree."""

import math

import numpy as np

spot, strike, rate, volatility, years = 100.0, 105.0, 0.03, 0.2, 1.0
rng = np.random.default_rng(7)
paths, steps = 40_000, 12
dt = years / steps
shocks = rng.standard_normal((paths // 2, steps))
shocks = np.concatenate([shocks, -shocks])
returns = (rate - volatility**2 / 2) * dt + volatility * np.sqrt(dt) * shocks
prices = spot * np.exp(np.insert(np.cumsum(returns, axis=1), 0, 0, axis=1))

payoff = np.exp(-rate * years) * np.clip(prices[:, -1] - strike, 0, None)
print(f"European call {payoff.mean():.0f} +- {payoff.std(ddof=1) / math.sqrt(paths):.2f}")
drawdown = 1 - prices / np.maximum.accumulate(prices, axis=1)
print("quartiles of the worst drawdown", np.round(np.quantile(drawdown.max(1), [0.25, 0.5, 0.75]), 2))
print(f"correlation of neighbouring returns {abs(np.corrcoef(returns[:, 0], returns[:, 1])[0, 1]):.1f}")

levels = 40
up = math.exp(volatility * math.sqrt(years / levels))
chance = (math.exp(rate * years / levels) - 1 / up) / (up - 1 / up)
stock = spot * up ** np.arange(levels, -levels - 1, -2)
value = np.maximum(strike - stock, 0)
for _ in range(levels):
    stock = stock[:-1] / up
    value = math.exp(-rate * years / levels) * (chance * value[:-1] + (1 - chance) * value[1:])
    np.maximum(value, strike - stock, out=value)
print("American put", round(float(value[0]), 3))
