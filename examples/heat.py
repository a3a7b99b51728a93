"""Let a warm spot spread through a plate with cold edges, and compare with the exact solution.

This is a NumPy script but for its import.
"""

import gputensor as np

SIZE, STEPS = 257, 400
RATE = 0.2  # Diffusivity * time step / spacing ** 2. Above 0.25 the scheme is unstable.
WIDTH = 12.0  # Of the spot at first, in cells.


def spot(variance: float) -> np.ndarray:
    """A Gaussian stays one as it spreads, and keeps its heat."""
    y, x = np.indices((SIZE, SIZE), dtype=np.float32) - SIZE // 2
    return np.exp(-(x**2 + y**2) / (2 * variance)) * (100 * WIDTH**2 / variance)


def main() -> None:
    u = spot(WIDTH**2)
    for step in range(1, STEPS + 1):
        u[1:-1, 1:-1] += RATE * (u[:-2, 1:-1] + u[2:, 1:-1] + u[1:-1, :-2] + u[1:-1, 2:] - 4 * u[1:-1, 1:-1])
        if step % 100 == 0:  # Only printing waits for the device.
            print(f"step {step}: peak {u.max():6.2f}, heat {u.sum():.0f}")

    error = np.abs(u - spot(WIDTH**2 + 2 * RATE * STEPS)).max()
    print(f"Largest difference from the exact solution: {error:.4f} degrees")
    assert error < 0.001 * u.max()  # The grid's own error, the same in double precision.


if __name__ == "__main__":
    main()
