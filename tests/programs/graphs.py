"""Primes, then shortest paths and PageRank on a graph of divisors."""

import numpy as np

is_prime = np.ones(200, dtype=bool)
is_prime[:2] = False
for n in range(2, int(np.sqrt(len(is_prime))) + 1):
    if is_prime[n]:
        is_prime[n * n :: n] = False
primes = np.nonzero(is_prime)[0]
print(len(primes), "primes, twins", primes[:-1][np.diff(primes) == 2][-3:].tolist())

nodes = np.arange(2, 26)
linked = (np.gcd.outer(nodes, nodes) > 1) & ~np.eye(len(nodes), dtype=bool)
distance = np.where(linked, np.abs(np.subtract.outer(nodes, nodes)), np.inf)
distance[np.diag_indices_from(distance)] = 0
for k in range(len(nodes)):
    distance = np.minimum(distance, distance[:, k, None] + distance[None, k, :])
reachable = np.isfinite(distance)
i, j = np.unravel_index(np.argmax(np.where(reachable, distance, -1)), distance.shape)
print(
    "farthest",
    nodes[i],
    nodes[j],
    distance[i, j],
    "alone",
    np.intersect1d(nodes[~linked.any(axis=1)], primes),
)

degree = linked.sum(axis=0)
walk = np.divide(linked, degree, out=np.full(linked.shape, 1 / len(nodes)), where=degree > 0)
rank = np.full(len(nodes), 1 / len(nodes))
while True:
    following = 0.85 * walk @ rank + 0.15 / len(nodes)
    if np.abs(following - rank).sum() < 1e-5:
        break
    rank = following
print(f"best rank {rank.max():.3f}, triangles", np.trace(np.linalg.matrix_power(linked.astype(int), 3)) // 6)
print("by degree, then size:", nodes[np.lexsort((nodes, -degree))][:5])
