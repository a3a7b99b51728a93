"""The levels of a harmonic well by finite differences, and a wave packet swinging in it."""

import numpy as np

x, dx = np.linspace(-6, 6, 64, retstep=True)
second = (np.diag(np.ones(len(x) - 1), 1) - 2 * np.identity(len(x)) + np.eye(len(x), k=-1)) / dx**2
hamiltonian = -0.5 * second + np.diag(0.5 * x**2)
energies, states = np.linalg.eigh(hamiltonian)
print("levels", " ".join(f"{energy:.3f}" for energy in energies[:4]))
print(
    "orthonormal",
    np.allclose(states.T @ states, np.eye(64), atol=1e-4),
    "trace",
    f"{np.trace(hamiltonian):.0f}",
)

packet = np.exp(-((x - 1.5) ** 2) / 2).astype(complex)
packet /= np.sqrt(np.trapezoid(np.abs(packet) ** 2, x))
amplitudes = states.conj().T @ packet
for time in np.linspace(0, np.pi, 3):
    wave = states @ (amplitudes * np.exp(-1j * energies * time))
    density = (wave * np.conj(wave)).real
    print(f"t={time:.2f} <x>={np.sum(x * density) * dx:.3f} norm={np.vdot(wave, wave).real * dx:.3f}")

pauli_x, pauli_z = np.array([[0, 1], [1, 0]]), np.diag([1, -1])
pair = np.kron(pauli_z, pauli_z) + 0.5 * (np.kron(pauli_x, np.eye(2)) + np.kron(np.eye(2), pauli_x))
print("two spins", np.linalg.eigvalsh(pair).round(3), f"{np.linalg.det(pair):.2f}")
