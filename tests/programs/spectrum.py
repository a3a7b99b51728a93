"""Find the tones of a chord, filter one out, and measure a delay."""

import numpy as np

rate = 1000
t = np.arange(0, 1, 1 / rate)
chord = sum(level * np.sin(2 * np.pi * pitch * t) for pitch, level in [(50, 1.0), (120, 0.5), (310, 0.25)])

window = np.hanning(len(t))
magnitude = 2 * np.abs(np.fft.rfft(chord * window)) / window.sum()
pitches = np.fft.rfftfreq(t.size, d=1 / rate)
is_peak = np.r_[False, (magnitude[1:-1] > magnitude[:-2]) & (magnitude[1:-1] > magnitude[2:]), False]
for peak in np.flatnonzero(is_peak & (magnitude > 0.1)):
    print(f"{pitches[peak]:6.1f} Hz at {20 * np.log10(magnitude[peak]):5.1f} dB")

n = np.arange(-30, 31)
low_pass = np.sinc(2 * 80 / rate * n) * np.blackman(n.size)
smooth = np.convolve(chord, low_pass / np.sum(low_pass), mode="same")
print("rms after the filter", np.round(np.sqrt(np.mean(smooth[50:-50] ** 2)), 3))

spectrum = np.fft.fft(smooth)
spectrum[np.fft.fftfreq(len(t)) < 0] = 0
phase = np.unwrap(np.angle(np.fft.ifft(2 * spectrum)))
print("pitch from the phase", f"{np.polyfit(t[100:-100], phase[100:-100], 1)[0] / (2 * np.pi):.1f}")

chirp = np.cos(400 * t[:200] ** 2 * 10)
echo = np.concatenate((np.zeros(37), chirp))[:200]
print("delay", np.argmax(np.correlate(echo, chirp, "full")) - (len(chirp) - 1))
