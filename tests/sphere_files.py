"""NIST SPHERE files as the LDC writes them, and a stand-in for sph2pipe."""

import io

import numpy as np
import soundfile

RATE = 8000
_BLOCK = 256


def header(frames, channels, coding):
    width = 2 if coding.startswith("pcm") else 1
    order = "01" if width == 2 else "1"
    lines = [
        "NIST_1A",
        "   1024",
        f"channel_count -i {channels}",
        f"sample_count -i {frames}",
        f"sample_rate -i {RATE}",
        f"sample_n_bytes -i {width}",
        f"sample_byte_format -s{len(order)} {order}",
        f"sample_coding -s{len(coding)} {coding}",
        "end_head\n",
    ]
    return "\n".join(lines).encode().ljust(1024)


def companded(samples, coding="ulaw"):
    """`samples`: (frames, channels)"""
    raw = io.BytesIO()
    soundfile.write(raw, samples, RATE, coding.upper(), format="RAW")
    return header(*samples.shape, coding) + raw.getvalue()


def shortened_pcm(levels):
    """A real shorten stream of 16-bit samples, by first differences. Whole blocks only."""

    def rice(value, bits):
        return "0" * (value >> bits) + "1" + (format(value % 2**bits, f"0{bits}b") if bits else "")

    def number(value):
        return rice(value.bit_length(), 2) + rice(value, value.bit_length())

    bits = [number(value) for value in (5, levels.shape[1], _BLOCK, 0, 0, 0)]
    steps = np.diff(levels.astype(int), axis=0, prepend=0)
    for start in range(0, len(levels), _BLOCK):
        for channel in steps[start : start + _BLOCK].T.tolist():
            bits += [rice(1, 2), rice(10, 3)]
            bits += [rice(2 * step if step >= 0 else 2 * ~step + 1, 11) for step in channel]
    stream = "".join([*bits, rice(4, 2)])
    stream += "0" * (-len(stream) % 32)
    body = b"ajkg\x02" + int(stream, 2).to_bytes(len(stream) // 8)
    return header(*levels.shape, "pcm,embedded-shorten-v2.00") + body


def shortened_ulaw(samples):
    """CALLHOME's header. What follows it is a WAV file, which only `install_sph2pipe`'s reads."""
    wav = io.BytesIO()
    soundfile.write(wav, samples, RATE, format="WAV")
    return header(*samples.shape, "ulaw,embedded-shorten-v2.00") + wav.getvalue()


def install_sph2pipe(folder):
    """Return the file that lists each recording as it is decoded."""
    folder.mkdir(parents=True, exist_ok=True)
    calls = folder / "calls"
    (folder / "sph2pipe").write_text(
        f'#!/bin/sh\n[ "$1 $2 $3" = "-f wav -p" ] && echo "$4" >> "{calls}" && tail -c +1025 "$4"\n'
    )
    (folder / "sph2pipe").chmod(0o755)
    return calls
