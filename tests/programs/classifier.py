"""A two-layer network learns three blobs, by backpropagation."""

import numpy as np

np.random.seed(0)
centres = np.array([[0, 4], [4, -3], [-4, -3]], dtype=np.float32)
labels = np.repeat(np.arange(3), 60)
points = centres[labels] + 0.5 * np.random.randn(len(labels), 2)
order = np.random.permutation(len(labels))
points, labels = points[order], labels[order]
points = (points - points.mean(0)) / points.std(0)
train, test = np.split(np.arange(len(labels)), [150])

weights = {"w1": np.random.normal(0, 0.5, (2, 16)), "b1": np.zeros(16)}
weights |= {"w2": np.random.uniform(-0.3, 0.3, size=(16, 3)), "b2": np.zeros((1, 3))}


def forward(x):
    hidden = np.maximum(0, np.dot(x, weights["w1"]) + weights["b1"])
    scores = hidden.dot(weights["w2"]) + weights["b2"]
    odds = np.exp(scores - np.max(scores, axis=1, keepdims=True))
    return hidden, odds / np.sum(odds, axis=1, keepdims=True)


losses = []
for _ in range(15):
    for batch in np.array_split(train, 3):
        x, y = points[batch], labels[batch]
        hidden, p = forward(x)
        losses.append(-np.mean(np.log(p[range(len(y)), y])))
        d_scores = (p - np.eye(3)[y]) / len(y)
        d_hidden = d_scores @ weights["w2"].T
        d_hidden[hidden <= 0] = 0
        gradients = x.T @ d_hidden, d_hidden.sum(0), hidden.T @ d_scores, d_scores.sum(0, keepdims=True)
        for value, gradient in zip(weights.values(), gradients):
            value -= 0.5 * gradient

predicted = forward(points)[1].argmax(axis=1)
confusion = np.zeros((3, 3), dtype=int)
np.add.at(confusion, (labels, predicted), 1)
print("loss fell:", losses[-1] < 0.1 * losses[0], "test accuracy", np.mean(predicted[test] == labels[test]))
print(confusion)
