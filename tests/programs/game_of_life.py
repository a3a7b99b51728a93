"""A glider and a pulsar on a torus."""

import numpy as np

board = np.zeros((32, 40), dtype=np.uint8)
board[1:4, 1:4] = [[0, 1, 0], [0, 0, 1], [1, 1, 1]]
quarter = np.array(
    [list(map(int, row)) for row in ["001110", "000000", "100001", "100001", "100001", "001110"]]
)
top = np.hstack([quarter, np.zeros((6, 1), int), np.fliplr(quarter)])
board[15:28, 22:35] = np.vstack([top, np.zeros(13, int), np.flipud(top)])

history = []
for generation in range(24):
    neighbours = sum(np.roll(board, (dy, dx), axis=(0, 1)) for dy in (-1, 0, 1) for dx in (-1, 0, 1)) - board
    board = ((neighbours == 3) | (board == 1) & (neighbours == 2)).astype(np.uint8)
    history.append(board.sum())
    if generation % 8 == 0:
        print("generation", generation, "alive", np.count_nonzero(board))

print("populations", np.unique(history), "mean", round(np.mean(history), 2))
rows, columns = np.where(board[:14, :20])
print("glider at", rows.min(), columns.min())
for row in board[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]:
    print("".join(".#"[cell] for cell in row))
